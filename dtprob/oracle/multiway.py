"""Judging the splits and stops of ID3, C4.5 and their dialects."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from attrs import evolve

from dtprob.data import Kind
from dtprob.exact import Quotient
from dtprob.oracle.fitted import SHARE, Question
from dtprob.oracle.judge import Judge
from dtprob.oracle.multiway_search import EXACT, Field, Leeway, Offer, Survey
from dtprob.oracle.profiles import Profile
from dtprob.oracle.replay import known_parts
from dtprob.oracle.rulings import (
    OPTIMAL,
    ROUNDED,
    Difference,
    FaultKind,
    Ruling,
    Verdict,
    fault,
    number_text,
    split_text,
    unsupported,
)
from dtprob.oracle.table import Rows

_FLOATS: dict[str, Any] = {"merge_within": 0, "precision": "exact"}
_CLASSROOM = {
    "cut_penalty": False,
    "scaled_minimum": False,
    "average_gain_filter": False,
    "zero_gain_splits": True,
}


class MultiwayJudge(Judge):
    """A branch for each category; for C4.5 also thresholds, and Release 8's rules."""

    @cached_property
    def n_classes(self) -> int:
        """The classes that the model declares, or else those of the rows that count."""
        return len(self.fitted.classes or self.table.root.counts)

    def _values(self, feature: int) -> Any:
        return self.table.columns[feature].take(self.table.root.index).distinct

    @cached_property
    def many_valued(self) -> frozenset[int]:
        """The features with 0.3 or more categories for each unit of weight, unless all have."""
        table, declared = self.table, self.fitted.categorical or {}
        sizes = {table.positions.get(name): len(values) for name, values in declared.items()}
        many = frozenset(
            j
            for j, column in enumerate(table.columns)
            if column.kind is Kind.CATEGORICAL
            and (sizes.get(j) or len(self._values(j))) >= Fraction(3, 10) * table.root.weight
        )
        return many if len(many) < len(table.columns) else frozenset()

    @cached_property
    def _survey(self) -> Callable[[Rows], Survey]:
        return lru_cache(maxsize=1)(lambda rows: Survey(self, rows))

    def _field(self, rows: Rows, rules: Profile, leeway: Leeway) -> Field:
        return self._survey(rows).field(rules, leeway)

    def _fields(self, rows: Rows) -> Iterator[tuple[Field, str | None]]:
        """What the rules allow exactly, then after rounding, then within the library's slack."""
        profile = self.profile
        yield self._field(rows, profile, EXACT), None
        if profile.tolerance:
            yield self._field(rows, profile, Leeway(profile.tolerance)), ROUNDED
        if profile.slack:
            yield self._field(rows, profile, Leeway(profile.tolerance, profile.slack)), "slack"

    def _convention(self, rows: Rows, allows: Callable[[Field], bool]) -> tuple[Field, str] | None:
        """The textbook's field if it does not allow this, and the first rule that is to blame."""
        profile = self.profile
        hidden = any(
            offer.cut.barred_by for offers in self._survey(rows).offers for offer in offers
        )
        changes: dict[str, Any] = dict(_FLOATS if hidden else {})
        changes |= {} if profile.reference else _CLASSROOM
        changes = {name: off for name, off in changes.items() if getattr(profile, name) != off}
        if not changes or allows(plain := self._field(rows, evolve(profile, **changes), EXACT)):
            return None
        for name, off in changes.items():
            profile = evolve(profile, **{name: off})
            if not allows(self._field(rows, profile, EXACT)):
                break
        return plain, name

    def _text(self, rows: Rows, offer: Offer, question: Question | None = None) -> str:
        survey = self._survey(rows)
        text = split_text(self.table, question or self.question(offer))
        text += f", with gain {number_text(offer.saved / rows.total)}"
        if self.criterion == "gain_ratio":
            text += f" and ratio {number_text(survey.score(offer))}"
        return text

    def question(self, offer: Offer) -> Question:
        """The split as the library would put it."""
        cut, heaviest = offer.cut, offer.sizes.index(max(offer.sizes))
        question = cut.question(self.table)
        if self.profile.observed_thresholds and isinstance(question.threshold, Fraction):
            column, values = self.table.columns[cut.feature], self._values(cut.feature)
            at = np.searchsorted(values, column.key_at_most(question.threshold), "right") - 1
            question = evolve(question, threshold=column.number(float(values[at])))
        return evolve(question, missing=heaviest if self.profile.missing == "heaviest" else SHARE)

    def _own(self, rows: Rows, question: Question) -> Offer | None:
        """The offer that divides the rows as the question does."""
        sizes = [part.total for part in known_parts(rows, question) if len(part)]
        sizes = sizes[::-1] if question.operator[0] == ">" else sizes
        for offer in self._survey(rows).offers[self.table.position(question.feature)]:
            if offer.cut.groups is None and question.groups is None:
                if list(offer.sizes) == sizes:
                    return offer
            elif sorted(offer.sizes) == sorted(sizes):
                return offer
        return None

    def _split(self, rows: Rows, question: Question, parts: Sequence[Rows]) -> Ruling:
        if (own := self._own(rows, question)) is None:
            return unsupported(f"the profile {self.profile.name!r} makes no split of this form")
        if sum(own.sizes) < rows.total and (bad := self._missing_route(rows, question)):
            return bad

        def allows(field: Field) -> bool:
            return any(offer.cut is own.cut for offer in field.legal)

        # A cut that the library should not have seen, but made, is held to the finer view.
        rules = evolve(self.profile, **_FLOATS) if own.cut.barred_by else self.profile
        exact = self._field(rows, rules, EXACT)
        if not allows(exact):
            excuse = next((why for field, why in self._fields(rows) if allows(field)), None)
            return self._beaten(rows, question, own, exact, excuse)
        if convention := self._convention(rows, allows):
            return self._beaten(rows, question, own, *convention)
        ties = tuple(offer.cut for offer in exact.legal if offer.cut is not own.cut)
        return Ruling(Verdict.TIED, ties=ties) if ties else OPTIMAL

    def _missing_route(self, rows: Rows, question: Question) -> Ruling | None:
        if self.profile.missing == "heaviest":
            sizes = [part.total for part in known_parts(rows, question)]
            right = isinstance(question.missing, int) and sizes[question.missing] == max(sizes)
            expected = "missing values down the heaviest branch"
        else:
            right, expected = question.missing in (None, SHARE), "missing values shared out"
        found = f"{split_text(self.table, question)}, with missing values sent otherwise"
        return None if right else fault(FaultKind.WRONG_COUNT, found, expected, None)

    def _beaten(
        self, rows: Rows, question: Question, own: Offer, field: Field, excuse: str | None
    ) -> Ruling:
        survey, feature = self._survey(rows), own.cut.feature
        admissible = survey.admissible(feature, evolve(self.profile, **_FLOATS), EXACT)
        leaders = field.leaders.get(feature, [])
        net = next((offer for offer in leaders if offer.cut is own.cut), None)
        found = self._text(rows, net or own, question)
        rival = field.best or next(iter(field.legal), None)
        if own.cut not in (offer.cut for offer in admissible):
            return fault(FaultKind.LIMIT_EXCEEDED, found, "larger branches", 0, excuse)
        if rival is None:
            expected = "a leaf, as no split gains enough"
            return fault(FaultKind.LIMIT_EXCEEDED, found, expected, 0, excuse)
        shortfall: Any
        if net is None and leaders:  # a threshold is chosen by gain, whatever picks the feature
            top = next(offer for offer in survey.offers[feature] if offer.cut is leaders[0].cut)
            rival, shortfall = top, (top.saved - own.saved) / rows.total
        elif (right := survey.score(rival)) > (mine := survey.score(net or own)):
            shortfall = Difference(right, mine) if isinstance(right, Quotient) else right - mine
        else:
            shortfall = None
            found += ", which the average-gain filter or the cut penalty rules out"
        return fault(FaultKind.SUBOPTIMAL_SPLIT, found, self._text(rows, rival), shortfall, excuse)

    def _stop(self, rows: Rows, excuse: str | None) -> Ruling:
        field, why = self._field(rows, self.profile, EXACT), None
        if field.best is not None:
            why = next((why for other, why in self._fields(rows) if other.best is None), None)
        elif convention := self._convention(rows, lambda other: other.best is None):
            field, why = convention
        if field.best is None:
            return OPTIMAL
        found = f"a leaf of impurity {number_text(self.per_row(rows, self.loss(rows.counts)))}"
        expected, gain = self._text(rows, field.best), field.best.saved / rows.total
        return fault(FaultKind.EARLY_STOP, found, expected, gain, excuse or why)

    def choices(self, rows: Rows) -> list[Question]:
        fields = [field for field, _ in self._fields(rows)]
        if self.profile.first_ties:
            # Each feature competes with its lowest tied threshold, not with its worst.
            legal, score = {o.cut.feature for o in fields[0].legal}, self._survey(rows).score
            firsts = [offers[0] for j, offers in fields[0].leaders.items() if j in legal]
            fields.insert(0, Field([max(firsts, key=score)] if firsts else [], None, {}))
        offers = {id(offer.cut): offer for field in fields for offer in field.legal}
        return [self.question(offer) for offer in offers.values()]
