"""Judging the splits and stops of CART and its dialects."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from operator import attrgetter

import numpy as np
from toolz import concat

from dtprob.data import Column, Kind
from dtprob.exact import Exact, Loss, rational
from dtprob.oracle.check.binary_view import bars_values, binary_view, takes_shortcuts, untried_gain
from dtprob.oracle.check.judge import Judge
from dtprob.oracle.check.questions import as_question, as_questions, direction, scored_parts
from dtprob.oracle.check.rulings import (
    OPTIMAL,
    ROUNDED,
    Fact,
    Ruling,
    fault,
    gap,
    unsupported,
    worse,
)
from dtprob.oracle.check.screen import Screen
from dtprob.oracle.fitted import SHARE, Question
from dtprob.oracle.verdicts import FaultKind, Verdict
from dtprob.spec import cart
from dtprob.spec.candidate import Candidate
from dtprob.spec.conventions import MAX_CATEGORIES
from dtprob.spec.cuts import loss_unit, split_loss, unsplit_loss
from dtprob.spec.rows import Rows
from dtprob.spec.shortcuts import pooled
from dtprob.spec.tabulation import Tabulation, tabulate
from dtprob.spec.view import FORBIDDEN, View, least

_gain = attrgetter("gain")


def _best_open(candidates: Iterable[Candidate]) -> Candidate | None:
    return max((c for c in candidates if not c.barred_by), key=_gain, default=None)


class BinaryJudge(Judge):
    """It sets a node against the specification's best splits, as the library could see them."""

    screen: Screen | None = None
    """If set, it spares the search most thresholds. No ruling depends on it."""

    @cached_property
    def view(self) -> View:
        """The library's precision and limits."""
        return binary_view(self.table, self.side_minimum)

    @cached_property
    def draws(self) -> int | None:
        """How many features a node draws, or None if it has them all."""
        n = self.options.max_features
        return n if n is not None and n < len(self.table.columns) else None

    def _tabulate(self, rows: Rows, column: Column) -> Tabulation:
        seen = tabulate(rows, self.criterion, column)
        return seen if self.profile.missing == "both_sides" else seen.known

    def _features(self, rows: Rows, tested: Column | None) -> Iterator[Tabulation]:
        """Those that compete. Where they are drawn at random, only the `tested` one is known to."""
        screened = self.screen.tabulations(rows, tested) if self.screen else {}
        for column in [tested] if tested and self.draws else self.table.columns.values():
            if column.name not in screened:
                yield self._tabulate(rows, column)
            elif seen := screened[column.name]:
                yield seen

    def _best(self, rows: Rows, features: Iterable[Tabulation]) -> list[Candidate]:
        return list(cart.greatest_gains(rows, features, self.criterion, view=self.view))

    def _margin(self, rows: Rows) -> Loss:
        """The most gain that rounding can explain."""
        return self.view.margin(rows, self.criterion) * loss_unit(rows, self.criterion)

    def gain(self, rows: Rows, parts: Sequence[Rows]) -> Exact:
        """The gain of dividing a node into `parts`. Rows that are in neither gain nothing."""
        branches = [part.counts for part in parts]
        before = unsplit_loss(rows, self.criterion, pooled(branches))
        after = split_loss(rows, self.criterion, branches)
        return (-after + before) * loss_unit(rows, self.criterion)

    def _fact(self, rows: Rows, candidate: Candidate) -> Fact:
        return Fact("gain", as_question(self.table, rows, candidate.split), candidate.gain)

    def _split(self, rows: Rows, question: Question, parts: Sequence[Rows]) -> Ruling:
        if len(parts) != 2 or question.missing == SHARE:
            return unsupported(Fact("only_binary", self.profile.name))
        if self.profile.missing != "both_sides":
            parts = scored_parts(self.table, rows, question)
            if not all(map(len, parts)):
                facts = Fact("one_sided", question), Fact("values_on_each_side")
                return fault(FaultKind.EMPTY_BRANCH, *facts)
        for part in parts:
            if self.side_minimum.bars(len(part), part.total) not in (None, ROUNDED):
                found = Fact("with_small_side", question, (len(part), part.weight))
                return fault(FaultKind.LIMIT_EXCEEDED, found, Fact("min_leaf"))
        if (barred := self._against_values(rows, question, parts)).is_fault:
            return barred
        ruling = self.screen.ruling(rows) if self.screen else None
        is_drawable = not self.draws or (self.screen and rows in self.screen.drawable)
        is_drawable = is_drawable or all(part.is_pure for part in parts)
        if ruling and is_drawable and not self.options.min_gain:
            return ruling
        gain = self.gain(rows, parts)
        ruling = ruling or self._against_best(rows, question, gain)
        if not (is_drawable or ruling.is_fault):
            ruling = worse(ruling, self._against_draws(rows, question, gain))
        return worse(ruling, self._against_min_gain(rows, question, gain))

    def _against_values(self, rows: Rows, question: Question, parts: Sequence[Rows]) -> Ruling:
        """Monotone limits, and a criterion for rates, restrict what the sides may predict."""
        way = direction(self.table, question) if self.table.monotone else 0
        if not (way or self.criterion.is_rate):
            return OPTIMAL
        left, right = (part.value(self.criterion.statistic) for part in parts)
        found = Fact("barred_sides", question, left, right)
        if self.criterion.is_rate and not (left and right):
            return fault(FaultKind.LIMIT_EXCEEDED, found, Fact("positive_sides"))
        if bars_values(self.table, rows, way, left, right) == FORBIDDEN:
            return fault(FaultKind.LIMIT_EXCEEDED, found, Fact("monotone_sides"))
        return OPTIMAL

    def _offer(self, rows: Rows, column: Column) -> list[Candidate]:
        """What the library surely finds in a feature that it draws."""
        return self._best(rows, [self._tabulate(rows, column)])

    def _against_draws(self, rows: Rows, question: Question, gain: Exact) -> Ruling:
        """Some draw must hold the split's feature, and no feature that surely beats it."""
        own, near, better = self.table.column(question.feature), gain + self._margin(rows), []
        needed = (self.draws or 1) - 1
        for column in (column for column in self.table.columns.values() if column is not own):
            if not needed:
                break
            if (top := _best_open(self._offer(rows, column))) and top.gain > near:
                better.append(top)
            else:
                needed -= 1
        if not needed:
            return OPTIMAL
        rival = sorted(better, key=_gain)[needed - 1]
        asked = as_question(self.table, rows, rival.split)
        facts = Fact("gain", question, gain), Fact("in_every_draw", asked, rival.gain, self.draws)
        return fault(FaultKind.SUBOPTIMAL_SPLIT, *facts, gap(rival.gain, gain))

    def _against_best(self, rows: Rows, question: Question, gain: Exact) -> Ruling:
        features = partial(self._features, rows, self.table.column(question.feature))
        best, own = self._best(rows, features()), Fact("gain", question, gain)
        if better := [candidate for candidate in best if candidate.gain > gain]:
            near, rival, excuse = gain + self._margin(rows), _best_open(better), None
            if rival is None or rival.gain <= near:
                rival = max(better, key=_gain)
                excuse = rival.barred_by if rival.gain > near else ROUNDED
            facts = own, self._fact(rows, rival)
            return fault(FaultKind.SUBOPTIMAL_SPLIT, *facts, gap(rival.gain, gain), excuse)
        if (most := untried_gain(features(), self.view, best)) is not None and most > gain:
            return self._untried(FaultKind.SUBOPTIMAL_SPLIT, own)
        ties = [candidate.split for candidate in best if candidate.gain == gain]
        tied = Ruling(Verdict.TIED, ties=partial(as_questions, self.table, rows, ties))
        return tied if len(ties) > 1 else OPTIMAL

    def _untried(self, kind: FaultKind, found: Fact) -> Ruling:
        if not takes_shortcuts(self.table):
            return unsupported(Fact("many_categories", MAX_CATEGORIES))
        return fault(kind, found, Fact("best_partition"), None, "subsets")

    def _for_min_gain(self, rows: Rows, gain: Exact) -> Exact:
        """A gain as the library compares it with `min_gain`."""
        weighted = self.profile.weighted_min_gain
        return gain * (rows.weight / self.table.root.weight) if weighted else gain

    def _against_min_gain(self, rows: Rows, question: Question, gain: Exact) -> Ruling:
        needed, own = self.options.min_gain, self._for_min_gain(rows, gain)
        if own >= needed:
            return OPTIMAL
        raised = self._for_min_gain(rows, gain + self._margin(rows))
        slack = "min_gain_slack" if raised + self.profile.min_gain_slack >= needed else None
        facts = Fact("gain", question, gain), Fact("min_gain")
        excuse = ROUNDED if raised >= needed else slack
        return fault(FaultKind.LIMIT_EXCEEDED, *facts, gap(needed, own), excuse)

    @cached_property
    def _at_leaf(self) -> Callable[[Rows], tuple[list[Candidate], Exact | None]]:
        """The best splits that a leaf surely had, and `untried_gain`. Regrowth asks twice."""

        def search(rows: Rows) -> tuple[list[Candidate], Exact | None]:
            if self.draws and (weakest := self._weakest_draw(rows, self.draws)) is not None:
                return weakest, None
            best = self._best(rows, self._features(rows, None))
            return best, untried_gain(self._features(rows, None), self.view, best)

        return lru_cache(maxsize=1)(search)

    def _weakest_draw(self, rows: Rows, size: int) -> list[Candidate] | None:
        """Constant features use up draws, but drawing goes on until one feature varies."""
        columns = self.table.columns.values()
        varied = [self._offer(rows, column) for column in columns if self._varies(rows, column)]
        varied.sort(key=lambda best: (True, top.gain) if (top := _best_open(best)) else (False, 0))
        drawn = concat(varied[: max(1, size - len(columns) + len(varied))])
        best = least(drawn, lambda c: -c.gain, self._margin(rows), attrgetter("barred_by"))
        return best if varied else None

    def _varies(self, rows: Rows, column: Column) -> bool:
        keys = column.keys[rows.index]
        if (missing := np.isnan(keys)).any():
            return not missing.all()
        low, high = float(keys.min()), float(keys.max())
        ordered = column.kind is not Kind.CATEGORICAL
        return low < high and not (ordered and self.table.hidden_by(column, low, high))

    def _stop(self, rows: Rows, excuse: str | None) -> Ruling:
        def is_enough(gain: Exact) -> bool:
            return self._for_min_gain(rows, gain) >= self.options.min_gain

        (best, untried), ruling = self._at_leaf(rows), OPTIMAL
        for rival in _best_open(best), max(best, key=_gain, default=None):
            if rival and is_enough(rival.gain):
                why = excuse or rival.barred_by or self._too_little(rows, rival.gain)
                facts = Fact("impure_leaf", self.impurity(rows)), self._fact(rows, rival)
                if why == "negligible_gain" and not self._is_surely_negligible(rows, rival.gain):
                    return unsupported(Fact("perhaps_negligible"))
                ruling = worse(ruling, fault(FaultKind.EARLY_STOP, *facts, rival.gain, why))
        if ruling is OPTIMAL and untried is not None and is_enough(untried):
            return self._untried(FaultKind.EARLY_STOP, Fact("leaf"))
        return ruling

    def _too_little(self, rows: Rows, gain: Exact) -> str | None:
        """Why the library may pass over a gain that the textbook takes."""
        profile, margin, needed = self.profile, self._margin(rows), self.options.min_gain
        # With no `min_gain` nothing is compared, so rounding cannot excuse a stop.
        compared = margin and needed > profile.min_gain_slack
        if compared and self._for_min_gain(rows, gain - margin) <= needed:
            return ROUNDED
        if profile.zero_gain_splits:
            return None
        if gain <= margin:
            return ROUNDED if gain else "zero_gain_splits"
        if not profile.negligible_gain:
            return None
        most = 1 if self.table.numeric else self.root_impurity
        is_small = self._improvement(rows, gain) <= most * profile.negligible_gain
        return "negligible_gain" if is_small and rows is not self.table.root else None

    def _improvement(self, rows: Rows, gain: Exact) -> Exact:
        """A gain as rpart compares it: for numbers, as a part of the node's impurity."""
        if self.table.numeric:
            return gain * (1 / Fraction(rational(self.impurity(rows))))
        return gain * (rows.weight / self.table.root.weight)

    def _is_surely_negligible(self, rows: Rows, gain: Exact) -> bool:
        """rpart sets a gain against the greatest that it has met, which is at least the root's."""
        limit = self._root_improvement * self.profile.negligible_gain
        return bool(self._improvement(rows, gain) <= limit)

    @cached_property
    def _root_improvement(self) -> Exact:
        root = self.table.root
        first = max(map(_gain, self._best(root, self._features(root, None))), default=0)
        return self._improvement(root, first)

    def choices(self, rows: Rows) -> list[Question]:
        best, _ = self._at_leaf(rows)
        if self.draws and (weakest := _best_open(best)):
            each = (self._offer(rows, column) for column in self.table.columns.values())
            enough = weakest.gain - self._margin(rows)
            best = sorted((c for c in concat(each) if c.gain >= enough), key=_gain)
        possible = [c.split for c in best if c.barred_by in (None, ROUNDED, "subsets")]
        return as_questions(self.table, rows, possible)
