"""What an audit returns."""

from collections import Counter
from functools import cached_property
from typing import Any

from attrs import field, frozen

from dtprob.formats.drawing import render_png, render_svg
from dtprob.formats.text import inert
from dtprob.oracle.check.replay import Replay
from dtprob.oracle.check.rulings import Ruling
from dtprob.oracle.profiles import Profile
from dtprob.oracle.reports.finding import Finding
from dtprob.oracle.reports.picture import audit_dot
from dtprob.oracle.verdicts import Verdict

MAX_SHOWN = 10
"""A report's text shows this many findings by default."""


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
            Finding(tree, node, r.verdict, r.kind, r.shortfall, r, self._replays[tree])
            for tree, rulings in enumerate(self._rulings)
            for node, r in enumerate(rulings)
            if r.verdict in verdicts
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
        return inert("\n".join(lines))

    __str__ = to_text

    def __repr__(self) -> str:
        return f"<Report: {self.summary}>"

    def to_dot(self, tree: int | None = None) -> str:
        """The tree with its faults marked. Of a forest, by default the one with the worst fault."""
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
