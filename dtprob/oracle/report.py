"""What an audit returns."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import Any

from attrs import field, frozen

from dtprob.exact import Bits, Quotient, rational_text
from dtprob.formats.drawing import render_png, render_svg
from dtprob.oracle.profiles import Profile
from dtprob.oracle.replay import Replay, same_split
from dtprob.oracle.rulings import (
    Difference,
    FaultKind,
    Ruling,
    Verdict,
    branch_text,
    number_text,
    split_text,
)

MAX_SHOWN = 10
"""A report's text shows this many findings by default."""

MAX_PATH_SHOWN = 12


@frozen(repr=False)
class Finding:
    """The verdict on one node. `node` is its number in the model, and `tree` its tree's."""

    tree: int
    node: int
    _ruling: Ruling
    _replay: Replay = field(eq=False)

    @property
    def verdict(self) -> Verdict:
        """One of optimal, tied, rounding, convention, unsupported and fault."""
        return self._ruling.verdict

    @property
    def kind(self) -> FaultKind | None:
        """The kind of fault; for rounding or a convention, the kind that it would have been."""
        return self._ruling.kind

    @property
    def found(self) -> str | None:
        """What the model has."""
        return self._ruling.found

    @property
    def expected(self) -> str | None:
        """What is right."""
        return self._ruling.expected

    @property
    def shortfall(self) -> Any:
        """The exact gap between the two: for a split or a stop, the gain that was given up."""
        return self._ruling.shortfall

    @property
    def reason(self) -> str | None:
        """For a convention, the profile's field that explains it; for unsupported, why."""
        return self._ruling.reason

    @property
    def path(self) -> tuple[str, ...]:
        """The tests that lead here from the root."""
        replay, i, steps = self._replay, self.node, []
        while (parent := replay.parents[i]) >= 0:
            above = replay.nodes[parent]
            assert above.question is not None
            steps.append(branch_text(replay.rows[i].table, above.question, above.children.index(i)))
            i = parent
        return tuple(reversed(steps))

    @property
    def rows(self) -> tuple[int, ...]:
        """The training rows that get here, counted from 0."""
        return tuple(sorted(self._replay.rows[self.node].index.tolist()))

    @property
    def n_rows(self) -> int:
        """How many training rows get here."""
        return len(self._replay.rows[self.node])

    @property
    def alternatives(self) -> tuple[str, ...]:
        """The other splits that are exactly as good."""
        rows, own = self._replay.rows[self.node], self._replay.nodes[self.node].question
        others = (cut.question(rows.table) for cut in self._ruling.ties)
        return tuple(
            split_text(rows.table, q) for q in others if own and not same_split(rows, q, own)
        )

    def __repr__(self) -> str:
        return f"<{self.verdict}{f' ({self.kind})' if self.kind else ''} at node {self.node}>"

    def __str__(self) -> str:
        path = self.path
        if len(path) > MAX_PATH_SHOWN:
            path = (*path[:3], f"({len(path) - MAX_PATH_SHOWN} more)", *path[3 - MAX_PATH_SHOWN :])
        what = self.kind if self.verdict is Verdict.FAULT else self.verdict
        place = f"tree {self.tree}, " * bool(self.tree) + f"node {self.node}"
        size = f"{self.n_rows} row{'s' * (self.n_rows != 1)}"
        details = {
            "path": " and ".join(path),
            "found": self.found,
            "expected": self.expected,
            "shortfall": self.shortfall and number_text(self.shortfall),
            "tied with": "; ".join(self.alternatives),
            "reason": self.reason,
        }
        lines = [f"  {name + ':':<11}{text}" for name, text in details.items() if text]
        return "\n".join(
            [f"{what} at {place if self.node or self.tree else 'the root'} ({size})", *lines]
        )

    def to_dict(self) -> dict[str, Any]:
        """The finding as JSON values. The shortfall is exact text."""
        gap = self.shortfall
        symbolic = isinstance(gap, (Bits, Quotient, Difference))
        return {
            "tree": self.tree,
            "node": self.node,
            "verdict": str(self.verdict),
            "kind": self.kind and str(self.kind),
            "path": list(self.path),
            "rows": list(self.rows),
            "found": self.found,
            "expected": self.expected,
            "shortfall": None if gap is None else str(gap) if symbolic else rational_text(gap),
            "reason": self.reason,
        }


@frozen(repr=False)
class Report:
    """One verdict for each node of a tree, or of each tree of a forest."""

    profile: Profile
    notes: tuple[str, ...]
    """What the audit took on trust."""
    _rulings: tuple[tuple[Ruling, ...], ...]
    _replays: tuple[Replay, ...] = field(eq=False)

    @cached_property
    def counts(self) -> dict[str, int]:
        """The number of nodes with each verdict."""
        found = Counter(ruling.verdict for rulings in self._rulings for ruling in rulings)
        return {str(verdict): found[verdict] for verdict in Verdict}

    @property
    def ok(self) -> bool:
        """Whether every node was judged, and none is at fault."""
        return not (self.counts["fault"] or self.counts["unsupported"])

    def __bool__(self) -> bool:
        return self.ok

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Every node's finding, in the model's order."""
        return self._with(*Verdict)

    def _with(self, *verdicts: Verdict) -> tuple[Finding, ...]:
        return tuple(
            Finding(tree, node, ruling, self._replays[tree])
            for tree, rulings in enumerate(self._rulings)
            for node, ruling in enumerate(rulings)
            if ruling.verdict in verdicts
        )

    @cached_property
    def faults(self) -> list[Finding]:
        """The faults, worst first: by the number of rows that each touches."""
        return sorted(self._with(Verdict.FAULT), key=lambda finding: -finding.n_rows)

    @property
    def summary(self) -> str:
        """One line: the outcome, and the number of nodes with each verdict."""
        counts = ", ".join(f"{n} {verdict}" for verdict, n in self.counts.items() if n)
        state = "ok" if self.ok else "FAULTY" if self.faults else "NOT FULLY JUDGED"
        return f"{state} by the rules of {self.profile.name}: {counts}"

    def to_text(self, limit: int = MAX_SHOWN) -> str:
        """The summary, the reasons given, and up to `limit` of the worst faults."""
        lines = [self.summary]
        for verdict in Verdict.CONVENTION, Verdict.UNSUPPORTED:
            reasons = Counter(finding.reason for finding in self._with(verdict))
            lines += [f"{verdict} ({n}): {reason}" for reason, n in reasons.most_common()]
        lines += [f"note: {note}" for note in self.notes]
        lines += map(str, self.faults[:limit])
        if len(self.faults) > limit:
            lines.append(f"and {len(self.faults) - limit} more")
        return "\n".join(lines)

    __str__ = to_text

    def __repr__(self) -> str:
        return f"<Report: {self.summary}>"

    def to_dot(self, tree: int | None = None) -> str:
        """The tree with its faults marked. Of a forest, by default the one with the worst fault."""
        from dtprob.oracle.picture import audit_dot

        if tree is None:
            tree = self.faults[0].tree if self.faults else 0
        findings = [finding for finding in self.findings if finding.tree == tree]
        caption = self.summary + f"; this is tree {tree}" * (len(self._replays) > 1)
        return audit_dot(self._replays[tree], findings, caption)

    def to_svg(self, tree: int | None = None) -> str:
        """The picture of `to_dot`, as SVG."""
        return render_svg(self.to_dot(tree))

    def to_png(self, tree: int | None = None) -> bytes:
        """The picture of `to_dot`, as PNG."""
        return render_png(self.to_dot(tree))

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"image/svg+xml": self.to_svg(), "text/plain": self.to_text()}

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON values. It lists every node that is neither optimal nor tied."""
        others = self._with(Verdict.ROUNDING, Verdict.CONVENTION, Verdict.UNSUPPORTED)
        return {
            "ok": self.ok,
            "profile": self.profile.name,
            "counts": self.counts,
            "notes": list(self.notes),
            "faults": [finding.to_dict() for finding in self.faults],
            "remarks": [finding.to_dict() for finding in others],
        }
