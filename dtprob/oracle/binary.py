"""Judging the splits and stops of a learner that makes two-way splits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from dtprob.oracle.binary_search import Contest, Search, contest, less
from dtprob.oracle.fitted import SHARE, Question
from dtprob.oracle.impurity import Loss, merged
from dtprob.oracle.judge import Judge
from dtprob.oracle.replay import known_parts
from dtprob.oracle.rulings import (
    OPTIMAL,
    ROUNDED,
    Cut,
    FaultKind,
    Ruling,
    Verdict,
    fault,
    number_text,
    split_text,
    unsupported,
    worse,
)
from dtprob.oracle.subsets import MAX_CATEGORIES
from dtprob.oracle.table import Rows

if TYPE_CHECKING:
    from dtprob.oracle.screen import Screen


class BinaryJudge(Judge):
    """CART and its dialects."""

    screen: Screen | None = None
    """If set, it spares the search most thresholds. No ruling depends on it."""

    @cached_property
    def search(self) -> Search:
        """The exact search."""
        return Search(self.table, self.criterion, self.side_minimum)

    @cached_property
    def draws(self) -> int | None:
        """How many features a node draws, or None if it has them all."""
        n = self.options.max_features
        return n if n is not None and n < len(self.table.columns) else None

    def _contest(self, rows: Rows, features: Iterable[int]) -> Contest:
        found = [self.search.of_feature(rows, feature) for feature in features]
        floor = min((floor for _, floor in found if floor is not None), default=None)
        return contest(chain.from_iterable(cuts for cuts, _ in found), self.margin(rows), floor)

    def contest(self, rows: Rows, own: Loss = None, feature: int | None = None) -> Contest:
        """The contest at a node that was split on `feature`, leaving the loss `own`, or not split.

        Where features are drawn at random, it is within that feature, or else the weakest draw.
        """
        features = range(len(self.table.columns))
        covered = self.draws is None or feature is not None
        if self.screen and covered and (cuts := self.screen.cuts(rows, own)) is not None:
            if len(self.screen.features) < len(features) and self.draws is None:
                rest = self._contest(rows, (j for j in features if j not in self.screen.features))
                cuts = sorted(cuts + rest.cuts, key=lambda cut: cut.feature)
                return contest(cuts, self.margin(rows), rest.floor)
            if cuts and all(cut.loss is own and not cut.barred_by for cut in cuts):
                return Contest(cuts[0], cuts)
            return contest(cuts, self.margin(rows))
        if self.draws is None:
            return self._contest(rows, features)
        if feature is not None:
            return self._contest(rows, [feature])
        # Constant features use up draws, but drawing goes on until one feature varies.
        varied = [self._contest(rows, [j]) for j in features if self._varies(rows, j)]
        needed = max(1, self.draws - len(features) + len(varied))
        ranked = sorted(varied, key=lambda c: (True, -c.best.loss) if c.best else (False, 0))
        if not varied:
            return self._contest(rows, features)
        return contest(chain(*(c.cuts for c in ranked[:needed])), self.margin(rows))

    def _varies(self, rows: Rows, feature: int) -> bool:
        keys = self.table.columns[feature].keys[rows.index]
        if (missing := np.isnan(keys)).any():
            return not missing.all()
        low, high = float(keys.min()), float(keys.max())
        return low < high and not self.table.hidden_by(feature, low, high)

    def margin(self, rows: Rows) -> Loss:
        """The most loss that rounding can explain at a node."""
        return self.loss(rows.counts) * self.profile.tolerance

    def gain(self, rows: Rows, loss: Loss) -> Loss:
        """The fall in a node's impurity by a split that leaves this loss."""
        return self.per_row(rows, self.loss(rows.counts) - loss)

    def loss_of(self, parts: Sequence[Rows]) -> Loss:
        """The loss that a split leaves. Small nodes repeat, so theirs is remembered."""
        if self.table.numeric:
            return self.loss(parts[0].counts) + self.loss(parts[1].counts)
        return self._class_loss(*sorted([tuple(sorted(part.counts.values())) for part in parts]))

    @cached_property
    def _class_loss(self) -> Callable[..., Loss]:
        def loss(one: tuple[int, ...], other: tuple[int, ...]) -> Loss:
            return self.loss(dict(enumerate(one))) + self.loss(dict(enumerate(other)))

        return lru_cache(maxsize=1 << 16)(loss)

    def _text(self, rows: Rows, split: Question | Cut, loss: Loss) -> str:
        question = split.question(self.table) if isinstance(split, Cut) else split
        return f"{split_text(self.table, question)}, with gain {number_text(self.gain(rows, loss))}"

    def _surplus(self, rows: Rows, loss: Loss) -> tuple[Loss, Loss]:
        """How far a split's gain is above `min_gain`, and how much of that rounding can explain."""
        scaled = self.per_table if self.profile.weighted_min_gain else self.per_row
        gain = scaled(rows, self.loss(rows.counts) - loss)
        return gain - self.options.min_gain, scaled(rows, self.margin(rows))

    def _split(self, rows: Rows, question: Question, parts: Sequence[Rows]) -> Ruling:
        if len(parts) != 2 or question.missing == SHARE:
            return unsupported(f"the profile {self.profile.name!r} has only two-way splits")
        rest = None
        if self.profile.missing != "both_sides":
            parts = known_parts(rows, question)
            if not all(map(len, parts)):
                found = f"{split_text(self.table, question)}, with every value on one side"
                return fault(FaultKind.EMPTY_BRANCH, found, "values on each side")
            rest = self.loss(rows.counts) - self.loss(merged(part.counts for part in parts))
        for part in parts:
            if self.side_minimum.bars(len(part), part.total) not in (None, ROUNDED):
                found = f"{split_text(self.table, question)}, leaving {self.size_text(part)}"
                return fault(
                    FaultKind.LIMIT_EXCEEDED, found, "the least size of a leaf on each side"
                )
        own = self.loss_of(parts) + rest if rest else self.loss_of(parts)
        found_contest = self.contest(rows, own, self.table.position(question.feature))
        return worse(
            self._against(rows, question, own, found_contest), self._enough(rows, question, own)
        )

    def _against(self, rows: Rows, question: Question, own: Loss, found: Contest) -> Ruling:
        def beaten(rival: Cut, excuse: str | None) -> Ruling:
            texts = self._text(rows, question, own), self._text(rows, rival, rival.loss)
            shortfall = self.per_row(rows, own - rival.loss)
            return fault(FaultKind.SUBOPTIMAL_SPLIT, *texts, shortfall, excuse)

        if better := [cut for cut in found.cuts if less(cut.loss, own)]:
            near = own - self.margin(rows)
            if found.best and found.best.loss < near:
                return beaten(found.best, None)
            top = min(better, key=lambda cut: cut.loss)
            return beaten(top, top.barred_by if top.loss < near else ROUNDED)
        if found.floor is not None and found.floor < own:
            return self._untried(FaultKind.SUBOPTIMAL_SPLIT, self._text(rows, question, own))
        ties = tuple(cut for cut in found.cuts if cut.loss is own or cut.loss == own)
        return Ruling(Verdict.TIED, ties=ties) if len(ties) > 1 else OPTIMAL

    def _untried(self, kind: FaultKind, found: str) -> Ruling:
        if not self.search.takes_shortcuts:
            return unsupported(f"a feature has over {MAX_CATEGORIES} categories to partition")
        expected = "the best of all partitions of categories, which are too many to try"
        return fault(kind, found, expected, None, "subsets")

    def _enough(self, rows: Rows, question: Question, own: Loss) -> Ruling:
        if not self.options.min_gain:
            return OPTIMAL
        surplus, margin = self._surplus(rows, own)
        if surplus >= 0:
            return OPTIMAL
        slack = "min_gain_slack" if -surplus <= margin + self.profile.min_gain_slack else None
        found, expected = self._text(rows, question, own), "a leaf, as that is below min_gain"
        excuse = ROUNDED if -surplus <= margin else slack
        return fault(FaultKind.LIMIT_EXCEEDED, found, expected, -surplus, excuse)

    @cached_property
    def _unsplit(self) -> Callable[[Rows], Contest]:
        """The contest at a leaf. Regrowth asks for it twice in a row."""
        return lru_cache(maxsize=1)(self.contest)

    def _stop(self, rows: Rows, excuse: str | None) -> Ruling:
        found = self._unsplit(rows)
        top = min(found.cuts, key=lambda cut: cut.loss, default=None)
        ruling = OPTIMAL
        for cut in found.best, top:
            if cut is not None and (surplus := self._surplus(rows, cut.loss))[0] >= 0:
                why = excuse or cut.barred_by or self._too_little(rows, cut, *surplus)
                leaf = f"a leaf of impurity {number_text(self.gain(rows, 0))}"
                expected, gain = self._text(rows, cut, cut.loss), self.gain(rows, cut.loss)
                ruling = worse(ruling, fault(FaultKind.EARLY_STOP, leaf, expected, gain, why))
        if (
            ruling is OPTIMAL
            and found.floor is not None
            and self._surplus(rows, found.floor)[0] >= 0
        ):
            return self._untried(FaultKind.EARLY_STOP, "a leaf")
        return ruling

    def _too_little(self, rows: Rows, cut: Cut, surplus: Loss, margin: Loss) -> str | None:
        """Why the library may pass over a gain that the textbook takes."""
        # No gain is negative, so with no `min_gain` rounding cannot excuse a stop.
        if self.options.min_gain > self.profile.min_gain_slack and margin and surplus <= margin:
            return ROUNDED
        if self.profile.zero_gain_splits:
            return None
        saved = self.loss(rows.counts) - cut.loss
        if saved <= self.margin(rows):
            return ROUNDED if saved else "zero_gain_splits"
        whole = self.loss((rows if self.table.numeric else self.table.root).counts)
        return "negligible_gain" if saved <= whole * self.profile.negligible_gain else None

    def choices(self, rows: Rows) -> list[Question]:
        if self.draws is None:
            cuts = self._unsplit(rows).cuts
        else:
            weakest = self._unsplit(rows).best
            assert weakest is not None
            limit = weakest.loss + self.margin(rows)
            each = (self._contest(rows, [j]).cuts for j in range(len(self.table.columns)))
            cuts = sorted((c for c in chain(*each) if c.loss <= limit), key=lambda c: -c.loss)
        return [
            cut._replace(barred_by=None).question(self.table)
            for cut in cuts
            if cut.barred_by in (None, ROUNDED, "subsets")
        ]
