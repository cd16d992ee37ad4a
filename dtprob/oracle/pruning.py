"""Judging cost-complexity pruning from the pruned tree alone.

A split that was kept must save more than its leaves cost. A leaf that growth would have split is
right if some legal growth below it saves no more than that.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from attrs import define, evolve, field

from dtprob.oracle.fitted import Question
from dtprob.oracle.impurity import LOSS, Loss
from dtprob.oracle.judge import Judge
from dtprob.oracle.replay import Replay, divide, same_split
from dtprob.oracle.rulings import (
    OPTIMAL,
    ROUNDED,
    FaultKind,
    OutOfBudgetError,
    Ruling,
    Verdict,
    fault,
    number_text,
    split_text,
    unsupported,
    worse,
)
from dtprob.oracle.table import Rows
from dtprob.recursion import Recursive, unwind

BUDGET = 50_000
"""The rows that may be searched below one leaf, once the first way to break ties has failed."""


@define(slots=False)
class Pruner:
    """Costs are in the tree's own units: loss per row of the whole table, plus alpha per leaf."""

    judge: Judge
    _known: dict[tuple[bytes, int], Loss] = field(factory=dict)
    _budget: int | None = None
    _guessed: bool = False

    def cost(self, rows: Rows) -> Loss:
        """The loss of a leaf of these rows."""
        judge, name = self.judge, self.judge.options.pruning_loss
        loss = judge.loss if name == "impurity" or judge.table.numeric else LOSS[name]
        return judge.per_table(rows, loss(rows.counts)) if len(rows) else 0

    @cached_property
    def alpha(self) -> Loss:
        """The price of a leaf."""
        alpha: Loss = self.judge.options.alpha
        return (
            alpha * self.cost(self.judge.table.root) if self.judge.profile.relative_alpha else alpha
        )

    @cached_property
    def margin(self) -> Loss:
        """What rounding can explain. Costs are sums over the whole tree, so the root's counts."""
        return self.cost(self.judge.table.root) * self.judge.profile.tolerance

    def profit(self, rows: Rows, parts: Sequence[Rows]) -> Loss:
        """What one split saves, less the price of the leaves that it adds."""
        return self.cost(rows) - sum(map(self.cost, parts)) - self.alpha * (len(parts) - 1)

    def least_profit(self, rows: Rows, depth: int, at: int | None) -> Recursive[Loss]:
        """Over the legal growths, the least profit of the best subtree. `at` is in `grown`."""
        key = rows.index.tobytes(), depth
        if key in self._known and rows.shared is None:
            return self._known[key]
        if self.cost(rows) <= self.alpha or not self.judge.stop(rows, depth).is_fault:
            return 0
        if self._budget is not None:
            self._budget -= len(rows) + 10
            if self._budget < 0:
                raise OutOfBudgetError("too many ties lie below this leaf to try them all")
        least = None
        for question, below in self._moves(rows, at):
            parts = divide(rows, question)
            profit = self.profit(rows, parts)
            for part, child in zip(parts, below, strict=True):
                profit += yield self.least_profit(part, depth + 1, child)
            least = profit if least is None else min(least, profit)
            if least <= 0:
                least = 0
                break
        self._known[key] = least
        return least

    def _moves(self, rows: Rows, at: int | None) -> list[tuple[Question, Sequence[int | None]]]:
        judge, choices = self.judge, self.judge.choices(rows)
        hint = judge.fitted.grown[at] if judge.fitted.grown and at is not None else None
        if hint and hint.question and any(same_split(rows, q, hint.question) for q in choices):
            return [(hint.question, hint.children)]
        if judge.profile.missing == "surrogates":
            tested = (judge.table.columns[judge.table.position(q.feature)] for q in choices)
            if any(np.isnan(column.keys[rows.index]).any() for column in tested):
                raise OutOfBudgetError(
                    "the surrogates of pruned splits are unknown; export `grown`"
                )
        if self._budget is None:
            self._guessed |= len(choices) > 1
            choices = choices[:1]
        return [(question, [None] * question.n_branches) for question in choices]

    def leaf(self, rows: Rows, depth: int, at: int | None, stop: Ruling) -> Ruling:
        """The ruling on a leaf that growth alone would not have left."""
        judge = self.judge
        self._known, self._budget, self._guessed = {}, None, False
        try:
            profit = unwind(self.least_profit(rows, depth, at))
            if profit > self.margin and self._guessed:
                self._known, self._budget = {}, BUDGET
                profit = unwind(self.least_profit(rows, depth, at))
        except OutOfBudgetError as error:
            return unsupported(str(error))
        if judge.profile.prunes_at_zero and not self.alpha and not 0 < profit <= self.margin:
            excused = evolve(stop, verdict=Verdict.CONVENTION, reason="prunes_at_zero")
            return stop if profit else excused
        if not profit:
            return OPTIMAL
        expected = f"a subtree that costs {number_text(profit)} less, from {stop.expected}"
        excuse = ROUNDED if profit <= self.margin else None
        return fault(FaultKind.WRONG_PRUNING, str(stop.found), expected, profit, excuse)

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
            left = self.cost(replay.rows[parent]) - (i != first) * self.cost(replay.rows[first])
            if left <= price:
                return True
            i = parent
        moves = self._moves(rows, at)
        return any(self.profit(rows, divide(rows, q)) <= self.margin for q, _ in moves)


def pruned_rulings(judge: Judge, replay: Replay, growth: Sequence[Ruling]) -> list[Ruling]:
    """The rulings on growth, with each early stop and each split judged as pruning."""
    pruner, rulings = Pruner(judge), list(growth)
    places = _places_in_grown(judge, replay)
    profits: list[Loss] = [0] * len(rulings)
    for i in reversed(replay.order):
        node, rows, ruling = replay.nodes[i], replay.rows[i], rulings[i]
        if node.question is None:
            if ruling.is_fault and ruling.kind is FaultKind.EARLY_STOP:
                rulings[i] = ruling = pruner.leaf(rows, replay.depths[i], places[i], ruling)
                if ruling.is_fault and pruner.cut_short(replay, i, places[i]):
                    rule = "pruning_shortcuts"
                    rulings[i] = evolve(ruling, verdict=Verdict.CONVENTION, reason=rule)
            elif ruling.kind is FaultKind.EARLY_STOP and pruner.alpha >= pruner.cost(rows):
                rulings[i] = OPTIMAL  # no subtree could have paid
            continue
        profit = pruner.profit(rows, replay.parts(i)) + sum(profits[c] for c in node.children)
        if profit > 0:
            profits[i] = profit
        elif len(rows):
            found = f"{split_text(judge.table, node.question)}, with all below it"
            expected = (
                f"a leaf, which costs {f'{number_text(-profit)} less' if profit else 'no more'}"
            )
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
