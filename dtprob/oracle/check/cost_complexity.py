"""Judging cost-complexity pruning from the pruned tree alone.

A split that was kept must save more than its leaves cost. A leaf that growth would have split is
right if some legal growth below it saves no more than that.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from attrs import evolve, frozen

from dtprob.exact import Loss, add_up, rational
from dtprob.oracle.check.judge import Judge
from dtprob.oracle.check.questions import divide, same_split
from dtprob.oracle.check.replay import Replay
from dtprob.oracle.check.rulings import OPTIMAL, ROUNDED, Fact, Ruling, fault, unsupported, worse
from dtprob.oracle.fitted import Question
from dtprob.oracle.verdicts import FaultKind, Verdict
from dtprob.spec.criteria import as_criterion
from dtprob.spec.rows import Rows
from dtprob.spec.ties import Move, least_cost

BUDGET = 50_000
"""The rows that may be searched below one leaf, once the first way to break ties has failed."""

Place: TypeAlias = tuple[Rows, int, int | None]
"""A node's rows and depth, and its number in `grown` if that has it."""


class _UnknowableError(Exception):
    """Its argument is the `Fact` that keeps a leaf from being judged."""


@frozen(slots=False)
class Pruner:
    """Costs are in the tree's own units: loss per row of the whole table, plus alpha per leaf."""

    judge: Judge

    def cost(self, rows: Rows) -> Loss:
        """The loss of a leaf of these rows."""
        name = self.judge.options.pruning_loss
        is_own = name == "impurity" or self.judge.table.numeric
        return self.judge.cost(rows, None if is_own else as_criterion(name))

    @cached_property
    def alpha(self) -> Loss:
        """The price of a leaf."""
        alpha, root = self.judge.options.alpha or 0, self.judge.table.root
        return self.cost(root) * rational(alpha) if self.judge.profile.relative_alpha else alpha

    @cached_property
    def margin(self) -> Loss:
        """What rounding can explain. Costs are sums over the whole tree, so the root's counts."""
        return self.cost(self.judge.table.root) * self.judge.profile.tolerance

    def profit(self, rows: Rows, parts: Sequence[Rows]) -> Loss:
        """What one split saves, less the price of the leaves that it adds."""
        return self.cost(rows) - add_up(map(self.cost, parts)) - self.alpha * (len(parts) - 1)

    def least_profit(self, leaf: Place) -> Loss:
        """Over the legal growths below a leaf, the least profit of the best subtree."""
        judge, budget, met_tie = self.judge, None, False

        def moves(place: Place) -> Iterator[Move[Loss, Place]]:
            nonlocal budget, met_tie
            rows, depth, at = place
            if self.cost(rows) <= self.alpha or not judge.stop(rows, depth).is_fault:
                yield 0, []
                return
            if budget is not None and (budget := budget - len(rows) - 10) < 0:
                raise _UnknowableError(Fact("many_ties"))
            splits = self._splits(rows, at)
            met_tie |= len(splits) > 1
            for question, below in splits[: 1 if budget is None else None]:
                parts = divide(judge.table, rows, question)
                places = [(part, depth + 1, i) for part, i in zip(parts, below, strict=True)]
                yield self.profit(rows, parts), places

        def key(place: Place) -> Hashable:
            return place[0].key, place[1]

        profit = least_cost(leaf, moves, key)
        if profit > self.margin and met_tie:
            budget = BUDGET
            return least_cost(leaf, moves, key)
        return profit

    def _splits(self, rows: Rows, at: int | None) -> list[tuple[Question, Sequence[int | None]]]:
        """The legal splits, or just the one in `grown` if that is legal, with its children."""
        judge, table, choices = self.judge, self.judge.table, self.judge.choices(rows)
        hint = judge.fitted.grown[at] if judge.fitted.grown and at is not None else None
        if (
            hint
            and hint.question
            and any(same_split(table, rows, q, hint.question) for q in choices)
        ):
            return [(hint.question, hint.children)]
        tested = (table.column(question.feature).keys[rows.index] for question in choices)
        if judge.profile.missing == "surrogates" and any(np.isnan(keys).any() for keys in tested):
            raise _UnknowableError(Fact("unknown_surrogates"))
        return [(question, [None] * question.n_branches) for question in choices]

    def leaf(self, place: Place, stop: Ruling) -> Ruling:
        """The ruling on a leaf that growth alone would not have left."""
        try:
            profit = self.least_profit(place)
        except _UnknowableError as error:
            return unsupported(error.args[0])
        if self.judge.profile.prunes_at_zero and not self.alpha and not 0 < profit <= self.margin:
            excused = evolve(stop, verdict=Verdict.CONVENTION, reason="prunes_at_zero")
            return stop if profit else excused
        if not profit:
            return OPTIMAL
        expected = Fact("cheaper_subtree_from", profit, stop.expected)
        excuse = ROUNDED if profit <= self.margin else None
        return fault(FaultKind.WRONG_PRUNING, stop.found, expected, profit, excuse)

    def cut_short(self, replay: Replay, leaf: int, at: int | None) -> bool:
        """Whether a library that takes shortcuts in pruning may have given up at this leaf.

        It may if the leaf's own split does not pay. It also may if, k levels up, the loss of a node
        (or of a later child's share of it) would not pay for k + 1 splits.
        """
        if not (self.judge.profile.pruning_shortcuts and self.alpha):
            return False
        rows, i, price = replay.rows[leaf], leaf, self.alpha + self.margin
        while (parent := replay.parents[i]) >= 0:
            first, price = replay.nodes[parent].children[0], price + self.alpha
            left = self.cost(replay.rows[parent]) - self.cost(replay.rows[first]) * (i != first)
            if left <= price:
                return True
            i = parent
        divisions = (divide(self.judge.table, rows, q) for q, _ in self._splits(rows, at))
        return any(self.profit(rows, parts) <= self.margin for parts in divisions)


def pruned_rulings(judge: Judge, replay: Replay, growth: Sequence[Ruling]) -> list[Ruling]:
    """The rulings on growth, with each early stop and each split judged as pruning."""
    pruner, rulings = Pruner(judge), list(growth)
    places = _places_in_grown(judge, replay)
    profits: list[Loss] = [0] * len(rulings)
    for i in reversed(replay.order):
        node, rows, ruling = replay.nodes[i], replay.rows[i], rulings[i]
        if node.question is None:
            if ruling.is_early_stop:
                rulings[i] = ruling = pruner.leaf((rows, replay.depths[i], places[i]), ruling)
                if ruling.is_fault and pruner.cut_short(replay, i, places[i]):
                    rule = "pruning_shortcuts"
                    rulings[i] = evolve(ruling, verdict=Verdict.CONVENTION, reason=rule)
            elif ruling.kind is FaultKind.EARLY_STOP and pruner.alpha >= pruner.cost(rows):
                rulings[i] = OPTIMAL  # no subtree could have paid
            continue
        profit = pruner.profit(rows, replay.parts(i)) + add_up(profits[c] for c in node.children)
        if profit > 0:
            profits[i] = profit
        elif len(rows):
            found = Fact("subtree", node.question)
            expected = Fact("cheaper_leaf", -profit) if profit else Fact("equal_leaf")
            excuse = ROUNDED if pruner.margin and -profit <= pruner.margin else None
            wrong = fault(FaultKind.WRONG_PRUNING, found, expected, -profit, excuse)
            rulings[i] = worse(ruling, wrong)
    return rulings


def _places_in_grown(judge: Judge, replay: Replay) -> list[int | None]:
    grown = judge.fitted.grown
    places: list[int | None] = [0 if grown else None] + [None] * (len(replay.nodes) - 1)
    for i in replay.order:
        if grown and (at := places[i]) is not None:
            for child, twin in zip(replay.nodes[i].children, grown[at].children, strict=False):
                places[child] = twin
    return places
