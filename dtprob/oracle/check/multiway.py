"""Judging the splits and stops of ID3, C4.5 and their dialects."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import Any

from attrs import asdict, evolve, fields_dict
from toolz import concat, unique

from dtprob.data import Kind
from dtprob.oracle.check.judge import Judge
from dtprob.oracle.check.questions import as_question, as_questions, is_flipped, scored_parts
from dtprob.oracle.check.rulings import OPTIMAL, ROUNDED, Fact, Ruling, fault, gap, unsupported
from dtprob.oracle.fitted import SHARE, Question
from dtprob.oracle.profiles import Profile
from dtprob.oracle.verdicts import FaultKind, Verdict
from dtprob.spec.c45 import C45, Allowed, many_valued
from dtprob.spec.candidate import Candidate
from dtprob.spec.cuts import Cut
from dtprob.spec.rows import Rows
from dtprob.spec.rules import C45Rules
from dtprob.spec.tabulation import Tabulation, tabulate_all
from dtprob.spec.view import View

_EVERY_CUT_SEEN: dict[str, Any] = {"merge_within": 0, "precision": "exact"}
_CLASSROOM: dict[str, Any] = {
    "cut_penalty": False,
    "scaled_minimum": False,
    "average_gain_filter": False,
    "zero_gain_splits": True,
}


def _same(one: Candidate, other: Candidate) -> bool:
    return (one.feature, one.sizes) == (other.feature, other.sizes)


def c45_rules(judge: Judge, profile: Profile) -> C45Rules:
    """A library's dialect and a model's options, in the specification's terms."""
    given = asdict(profile, recurse=False) | asdict(judge.options, recurse=False)
    given = {name: x for name, x in given.items() if name in fields_dict(C45Rules)}
    given |= {"criterion": "gain_ratio", "fractional_missing": profile.missing != "heaviest"}
    given |= {"prune": bool(given["confidence"]), "confidence": given["confidence"] or 0.25}
    return C45Rules(**given)


class MultiwayJudge(Judge):
    """It asks the specification of C4.5, which is ID3's once Release 8's rules are off.

    A convention is the rule whose removal makes a node illegal.
    """

    @cached_property
    def _search(self) -> Callable[[Profile], C45]:
        """The specification, with the classes and categories that the model declares."""
        table, root = self.table, self.table.root
        declared = {table.names.get(k): len(x) for k, x in (self.fitted.categorical or {}).items()}
        sizes = {
            name: declared.get(name) or len(column.take(root.index).distinct)
            for name, column in table.columns.items()
            if column.kind is Kind.CATEGORICAL
        }
        many = many_valued(sizes, root.weight, len(table.columns))
        about = self.criterion, len(self.fitted.classes or root.counts), many
        return cache(
            lambda p: C45(c45_rules(self, p), *about, p.zero_gain_splits, self.options.min_gain)
        )

    def _view(self, profile: Profile) -> View:
        """With no tolerance. It sees the cuts that the library cannot, if `profile` does."""
        in_force = {"precision": profile.precision != "exact", "merge_within": profile.merge_within}

        def bar(seen: Tabulation, cut: Cut) -> str | None:
            below, above = cut.groups[cut.size - 1], cut.groups[cut.size]
            rule = self.table.hidden_by(seen.column, below.high, above.low)
            return rule if rule and in_force[rule] else None

        return View(bar=bar) if any(in_force.values()) else View()

    @cached_property
    def _features(self) -> Callable[[Rows], dict[str, Tabulation]]:
        def tabulated(rows: Rows) -> dict[str, Tabulation]:
            return {seen.column.name: seen for seen in tabulate_all(rows, self.criterion)}

        return lru_cache(maxsize=1)(tabulated)

    @cached_property
    def _allowed(self) -> Callable[..., Allowed]:
        def allowed(rows: Rows, profile: Profile, **margins: Any) -> Allowed:
            view = evolve(self._view(profile), **margins)
            return self._search(profile).allowed(rows, self._features(rows).values(), view)

        return lru_cache(maxsize=16)(allowed)

    def _readings(self, rows: Rows) -> Iterator[tuple[Allowed, str | None]]:
        """What the rules allow exactly, then after rounding, then within the library's slack."""
        profile = self.profile
        yield self._allowed(rows, profile), None
        if profile.tolerance:
            yield self._allowed(rows, profile, tolerance=profile.tolerance), ROUNDED
        if profile.slack:
            yield (
                self._allowed(rows, profile, tolerance=profile.tolerance, slack=profile.slack),
                "slack",
            )

    def _convention(
        self, rows: Rows, allows: Callable[[Allowed], bool]
    ) -> tuple[Profile, str] | None:
        """The textbook's rules if they do not allow this, and the first rule that is to blame."""
        profile, bar = self.profile, self._view(self.profile).bar
        numeric = (seen for seen in self._features(rows).values() if not seen.is_categorical)
        hides = any(bar(seen, cut) for seen in numeric for cut in seen.cuts)
        changes = (_EVERY_CUT_SEEN if hides else {}) | ({} if profile.reference else _CLASSROOM)
        changes = {name: off for name, off in changes.items() if getattr(profile, name) != off}
        if not changes or allows(self._allowed(rows, textbook := evolve(profile, **changes))):
            return None
        for name, off in changes.items():
            if not allows(self._allowed(rows, profile := evolve(profile, **{name: off}))):
                break
        return textbook, name

    def _fact(self, rows: Rows, test: Candidate, question: Question | None = None) -> Fact:
        question = question or as_question(self.table, rows, test.split)
        if self.criterion.is_ratio:
            return Fact("ratio", question, test.gain, test.score(self.criterion))
        return Fact("gain", question, test.gain)

    def _split(self, rows: Rows, question: Question, parts: Sequence[Rows]) -> Ruling:
        seen = self._features(rows)[self.table.column(question.feature).name]
        scored = scored_parts(self.table, rows, question)
        if lost := seen.known.n_rows - sum(map(len, scored)):
            facts = Fact("losing_rows", question, lost), Fact("branch_for_all")
            return fault(FaultKind.WRONG_COUNT, *facts, lost)
        sizes = [part.total for part in scored]
        known = list(filter(None, sizes[::-1] if is_flipped(question) else sizes))
        cut = None if seen.is_categorical else _cut_at(seen, known)
        by_value = seen.is_categorical and sorted(known) == sorted(g.weight for g in seen.groups)
        if not (cut or by_value) or len(known) < 2:
            return unsupported(Fact("odd_split", self.profile.name))
        if seen.missing and (misrouted := self._missing_route(question, sizes)):
            return misrouted
        own = self._search(self.profile).test(seen, cut)

        def allows(reading: Allowed) -> bool:
            return any(_same(own, test) for test in reading.legal)

        # A cut that the library should not have seen, but made, is held to the finer view.
        profile = self.profile
        if cut and self._view(profile).bar(seen, cut):
            profile = evolve(profile, **_EVERY_CUT_SEEN)
        if not allows(exact := self._allowed(rows, profile)):
            excuse = next((why for reading, why in self._readings(rows) if allows(reading)), None)
            # Slack makes a library take small gains for none, and never the reverse.
            gainless = profile.slack and not profile.zero_gain_splits and own.gain <= 0
            return self._beaten(seen, question, cut, profile, None if gainless else excuse)
        if convention := self._convention(rows, allows):
            return self._beaten(seen, question, cut, *convention)
        ties = [test.split for test in exact.legal]
        tied = Ruling(Verdict.TIED, ties=partial(as_questions, self.table, rows, ties))
        return tied if len(ties) > 1 else OPTIMAL

    def _missing_route(self, question: Question, sizes: Sequence[int]) -> Ruling | None:
        if self.profile.missing == "heaviest":
            right = isinstance(question.missing, int) and sizes[question.missing] == max(sizes)
            expected = Fact("missing_heaviest")
        else:
            right, expected = question.missing in (None, SHARE), Fact("missing_shared")
        wrong = fault(FaultKind.WRONG_COUNT, Fact("misrouting", question), expected, None)
        return None if right else wrong

    def _beaten(
        self,
        seen: Tabulation,
        question: Question,
        cut: Cut | None,
        profile: Profile,
        excuse: str | None,
    ) -> Ruling:
        """The ruling on a split that `profile` does not allow."""
        rows, search, library = seen.rows, self._search(profile), self._search(self.profile)
        own, tests = library.test(seen, cut), search.best_tests(seen, self._view(profile))
        net = next((test for test in tests if _same(test, own)), None)
        found, rival = self._fact(rows, net or own, question), self._allowed(rows, profile).required
        if not (cut in library.admissible(seen) if cut else library.best_tests(seen)):
            return fault(FaultKind.LIMIT_EXCEEDED, found, Fact("larger_branches"), 0, excuse)
        if rival is None:
            return fault(FaultKind.LIMIT_EXCEEDED, found, Fact("too_little_gain"), 0, excuse)
        shortfall = None
        if net is None and tests:  # a threshold is chosen by gain, whatever picks the feature
            rival = library.test(seen, _cut_at(seen, tests[0].sizes[:2]))
            shortfall = gap(rival.gain, own.gain)
        elif (right := rival.score(self.criterion)) > (mine := (net or own).score(self.criterion)):
            shortfall = gap(right, mine)
        else:
            found = Fact("filtered_out", found)
        return fault(FaultKind.SUBOPTIMAL_SPLIT, found, self._fact(rows, rival), shortfall, excuse)

    def _stop(self, rows: Rows, excuse: str | None) -> Ruling:
        required, why = self._allowed(rows, self.profile).required, None
        if required:
            why = next((why for other, why in self._readings(rows) if not other.required), None)
        elif convention := self._convention(rows, lambda other: not other.required):
            required, why = self._allowed(rows, convention[0]).required, convention[1]
        if required is None:
            return OPTIMAL
        facts = Fact("impure_leaf", self.impurity(rows)), self._fact(rows, required)
        return fault(FaultKind.EARLY_STOP, *facts, required.gain, excuse or why)

    def choices(self, rows: Rows) -> list[Question]:
        legal = concat(reading.legal for reading, _ in self._readings(rows))
        return as_questions(self.table, rows, unique(test.split for test in legal))


def _cut_at(seen: Tabulation, sizes: Sequence[int]) -> Cut | None:
    """The cut of a numeric feature that leaves these weights, if one does."""
    return next(
        (c for c in seen.cuts if [c.weight, seen.known_weight - c.weight] == [*sizes]), None
    )
