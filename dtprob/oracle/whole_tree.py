"""Judging a tree that claims the least cost within a depth, by trying every tree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations

from attrs import define, field

from dtprob.data import Kind
from dtprob.oracle.impurity import Loss
from dtprob.oracle.judge import Judge
from dtprob.oracle.replay import Replay
from dtprob.oracle.rulings import (
    OPTIMAL,
    FaultKind,
    OutOfBudgetError,
    Ruling,
    fault,
    number_text,
    unsupported,
)
from dtprob.oracle.subsets import MAX_CATEGORIES
from dtprob.oracle.table import Rows
from dtprob.recursion import Recursive, unwind

BUDGET = 2_000_000
"""The most splits that are tried."""


@define(slots=False)
class _Search:
    """A set of rows is an integer with one bit for each. Costs are on the scaled counts."""

    judge: Judge
    known: dict[tuple[int, int], Loss] = field(factory=dict)
    spent: int = 0

    @cached_property
    def price(self) -> Loss:
        return (self.judge.options.alpha or 0) * self.judge.table.root.total

    @cached_property
    def kinds(self) -> dict[tuple[int, int], int]:
        """The rows of each class and weight."""
        table, kinds = self.judge.table, defaultdict[tuple[int, int], int](int)
        for row in table.root.index.tolist():
            kinds[int(table.targets[row]), int(table.weights[row])] |= 1 << row
        return kinds

    @cached_property
    def values(self) -> list[tuple[bool, list[int], int]]:
        """For each feature: whether it is categorical, each value's rows, and the missing rows."""
        found = []
        for column in self.judge.table.columns:
            sets: dict[float | None, int] = defaultdict(int)
            for row, key in enumerate(column.keys.tolist()):
                sets[key if key == key else None] |= 1 << row
            ordered = [sets[key] for key in column.distinct.tolist()]
            found.append((column.kind is Kind.CATEGORICAL, ordered, sets[None]))
        return found

    def leaf(self, rows: int) -> Loss:
        counts: dict[int, int] = defaultdict(int)
        for (y, w), members in self.kinds.items():
            counts[y] += w * (rows & members).bit_count()
        return self.judge.loss(counts) + self.price

    def splits(self, rows: int) -> Iterator[Sequence[int]]:
        for categorical, values, missing in self.values:
            groups, lost = [rows & value for value in values if rows & value], rows & missing
            if self.judge.profile.family == "id3":
                yield groups
            elif categorical:
                if len(groups) > MAX_CATEGORIES:
                    raise OutOfBudgetError
                others = [*groups, lost][1:] if lost else groups[1:]
                sides = (sum(s) for n in range(len(others)) for s in combinations(others, n + 1))
                yield from ((side, rows ^ side) for side in sides)
            else:
                low = 0
                for group in groups:
                    low |= group
                    yield from ((side, rows ^ side) for side in {low, low | lost})

    def best(self, rows: int, levels: int) -> Recursive[Loss]:
        if (rows, levels) not in self.known:
            least = self.leaf(rows)
            for parts in self.splits(rows) if levels > 0 else ():
                if least <= 2 * self.price:
                    break
                self.spent += 1 + len(self.kinds) // 8
                if self.spent > BUDGET:
                    raise OutOfBudgetError
                if len(parts) > 1 and all(parts):
                    cost = 0
                    for part in parts:
                        cost += (
                            self.leaf(part) if levels == 1 else (yield self.best(part, levels - 1))
                        )
                        if cost >= least:
                            break
                    least = min(least, cost)
            if not levels:
                return least
            self.known[rows, levels] = least
        return self.known[rows, levels]


def whole_tree_rulings(judge: Judge, replay: Replay) -> list[Ruling]:
    """A node is right if its split or stop begins some tree of least cost on its rows."""
    search, limit = _Search(judge), judge.options.max_depth

    def best(rows: Rows, depth: int) -> Loss:
        levels = len(rows) if limit is None else min(limit - depth, len(rows))
        return unwind(search.best(sum(1 << row for row in rows.index.tolist()), levels))

    def ruling(i: int) -> Ruling:
        rows, depth, question = replay.rows[i], replay.depths[i], replay.nodes[i].question
        if not len(rows):
            return judge.node(replay, i)
        if question and (bad := judge.forbidden(rows, depth, question, replay.parts(i))):
            return bad
        own = judge.loss(rows.counts) + search.price
        own = sum(best(part, depth + 1) for part in replay.parts(i)) if question else own
        if not (gap := judge.per_table(rows, own - best(rows, depth))):
            return OPTIMAL
        kind = FaultKind.SUBOPTIMAL_SPLIT if question else FaultKind.EARLY_STOP
        found = (
            f"a {'split' if question else 'leaf'} of cost {number_text(judge.per_table(rows, own))}"
        )
        return fault(kind, found, f"a subtree that costs {number_text(gap)} less", gap)

    rulings = [unsupported("there are too many trees to try them all")] * len(replay.nodes)
    for i in reversed(replay.order):
        try:
            rulings[i] = ruling(i)
        except OutOfBudgetError:
            continue
    return rulings
