"""What every family of learners is asked of a node: may it be split at all, and was it?"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from dtprob.oracle.fitted import Fitted, Options, Question
from dtprob.oracle.impurity import DEGREE, LOSS, Loss
from dtprob.oracle.limits import CLOSED, minimums
from dtprob.oracle.replay import Replay
from dtprob.oracle.rulings import (
    OPTIMAL,
    ROUNDED,
    FaultKind,
    Ruling,
    fault,
    number_text,
    split_text,
    unsupported,
)
from dtprob.oracle.table import Rows, Table


class Judge(ABC):
    """Judges growth, one node at a time. Pruning is judged on top of it."""

    def __init__(self, table: Table, options: Options, fitted: Fitted) -> None:
        assert options.criterion is not None
        self.table, self.options, self.fitted = table, options, fitted
        self.profile, self.criterion = table.profile, options.criterion
        self.loss = LOSS[self.criterion]
        self.node_minimum, self.side_minimum = minimums(table, options)

    @abstractmethod
    def _split(self, rows: Rows, question: Question, parts: Sequence[Rows]) -> Ruling:
        """The ruling on a split of a node that may be split."""

    @abstractmethod
    def _stop(self, rows: Rows, excuse: str | None) -> Ruling:
        """The ruling on a leaf that is impure, and that no limit stops unless by `excuse`."""

    @abstractmethod
    def choices(self, rows: Rows) -> list[Question]:
        """Every split that the library may take at a node that it must split, in tie order."""

    def node(self, replay: Replay, i: int) -> Ruling:
        """The ruling on a node's split or stop, as if there were no pruning."""
        rows, question = replay.rows[i], replay.nodes[i].question
        if not len(rows):
            if self.profile.empty_branches and question is None:
                found, expected = "a leaf with no row", "no branch"
                return fault(FaultKind.EMPTY_BRANCH, found, expected, excuse="empty_branches")
            return unsupported("no training row gets here")
        if question is None:
            return self.stop(rows, replay.depths[i])
        return self.split(rows, replay.depths[i], question, replay.parts(i))

    def stop(self, rows: Rows, depth: int) -> Ruling:
        """The ruling on making a leaf of these rows."""
        if len(rows.counts) == 1 or self._too_deep(depth) or (small := self._small(rows)) == CLOSED:
            return OPTIMAL
        if self.fitted.unsupported:
            return unsupported(self.fitted.unsupported)
        limit = self.profile.pure_below * (1 + self.profile.tolerance)
        nearly_pure = limit and self.per_row(rows, self.loss(rows.counts)) <= limit
        return self._stop(rows, "pure_below" if nearly_pure else small)

    def split(self, rows: Rows, depth: int, question: Question, parts: Sequence[Rows]) -> Ruling:
        """The ruling on dividing these rows into `parts`."""
        return self.forbidden(rows, depth, question, parts) or self._split(rows, question, parts)

    def forbidden(
        self, rows: Rows, depth: int, question: Question, parts: Sequence[Rows]
    ) -> Ruling | None:
        """The ruling on a split that its score cannot save, or None for any other."""

        def wrong(kind: FaultKind, remark: str, expected: str, shortfall: Loss = 0) -> Ruling:
            return fault(kind, f"{split_text(self.table, question)}, {remark}", expected, shortfall)

        sizes = [len(part) for part in parts]
        if len(rows.counts) == 1:
            return wrong(FaultKind.PURE_SPLIT, "though every target is the same", "a leaf")
        spare = self.profile.empty_branches and question.groups is not None
        if 0 in sizes and (not spare or sizes.count(0) > len(sizes) - 2):
            return wrong(FaultKind.EMPTY_BRANCH, "with a branch that no row takes", "rows in each")
        if (lost := len(rows) - sum(sizes)) > 0 and self.profile.missing != "surrogates":
            remark = f"with no branch for {lost} of the rows"
            return wrong(FaultKind.WRONG_COUNT, remark, "a branch for every row", lost)
        if self._too_deep(depth):
            expected = f"a leaf, as max_depth is {self.options.max_depth}"
            return wrong(FaultKind.LIMIT_EXCEEDED, f"at depth {depth}", expected)
        if self._small(rows) not in (None, ROUNDED):
            remark = f"on {self.size_text(rows)}"
            return wrong(FaultKind.LIMIT_EXCEEDED, remark, "a leaf, as that is below min_split")
        return unsupported(self.fitted.unsupported) if self.fitted.unsupported else None

    def _too_deep(self, depth: int) -> bool:
        return self.options.max_depth is not None and depth >= self.options.max_depth

    def _small(self, rows: Rows) -> str | None:
        return self.node_minimum.bars(len(rows), rows.total * self.table.scale // rows.scale)

    def size_text(self, rows: Rows) -> str:
        """How many rows there are, and their weight if that differs."""
        weight = "" if rows.weight == len(rows) else f" of weight {number_text(rows.weight)}"
        return f"{len(rows)} row{'s' * (len(rows) != 1)}{weight}"

    @cached_property
    def _unit(self) -> int:
        return int(self.table.target_scale ** DEGREE.get(self.criterion, 0))

    def per_row(self, rows: Rows, loss: Loss) -> Loss:
        """A loss on a node's scaled counts, as an impurity in the target's own units."""
        return loss * Fraction(1, rows.total * self._unit)

    def per_table(self, rows: Rows, loss: Loss) -> Loss:
        """As `per_row`, times the node's part of the total weight."""
        return loss * (Fraction(1, rows.scale * self._unit) / self.table.root.weight)
