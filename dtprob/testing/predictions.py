"""Whether predictions on the training rows are those of some legal tree.

The oracle's judge says which splits and stops are legal. This only searches among them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from dtprob.data import Dataset
from dtprob.learn.recursion import Recursive, unwind
from dtprob.model.algorithms import STATISTIC
from dtprob.oracle import Fitted, Profile, Question
from dtprob.oracle.auditor import _judge, _options
from dtprob.oracle.claims import check_prediction
from dtprob.oracle.judge import Judge
from dtprob.oracle.replay import divide
from dtprob.oracle.rulings import FaultKind, Ruling, Verdict, label_text
from dtprob.oracle.table import Rows, read
from dtprob.probability import Distribution


class Search:
    """The legal trees of one table under one profile and one set of options."""

    def __init__(self, data: Dataset, profile: Profile, options: dict[str, Any]) -> None:
        shell = Fitted(nodes=(), options=options)
        settled = _options(shell, profile, data)
        table = read(data, shell, profile, str(settled.criterion))
        self._judge: Judge = _judge(table, settled, shell)
        self.unsupported: str | None = None
        """Why a tree that was passed over might have been legal after all."""

    @property
    def prunes(self) -> bool:
        """Whether a node's fate depends on the rest of the tree. This search is local."""
        options = self._judge.options
        return bool(options.alpha or options.confidence or options.max_leaves)

    def _is_legal(self, ruling: Ruling) -> bool:
        if ruling.verdict is Verdict.UNSUPPORTED:
            self.unsupported = ruling.reason
        return ruling.verdict not in (Verdict.FAULT, Verdict.UNSUPPORTED)

    def _divisions(self, rows: Rows, depth: int) -> Iterator[list[Rows]]:
        def is_open(question: Question, parts: list[Rows]) -> bool:
            return self._is_legal(self._judge.split(rows, depth, question, parts))

        for question in self._judge.choices(rows) if len(rows.counts) > 1 else ():
            if is_open(question, parts := divide(rows, question)):
                yield [part for part in parts if len(part)]

    def explains(self, predictions: Sequence[Any]) -> bool:
        """Whether some legal tree gives each row that has a weight its prediction."""
        judge = self._judge
        known: dict[tuple[bytes, int], bool] = {}

        def as_leaf(rows: Rows, depth: int) -> bool:
            first, *others = {predictions[i] for i in rows.index.tolist()}
            return (
                not others
                and self._is_legal(check_prediction(judge, FaultKind.WRONG_LEAF, first, rows))
                and self._is_legal(judge.stop(rows, depth))
            )

        def explained(rows: Rows, depth: int) -> Recursive[bool]:
            if (key := (rows.index.tobytes(), depth)) not in known:
                known[key] = as_leaf(rows, depth) or (yield by_a_split(rows, depth))
            return known[key]

        def by_a_split(rows: Rows, depth: int) -> Recursive[bool]:
            for parts in self._divisions(rows, depth):
                for part in parts:
                    if not (yield explained(part, depth + 1)):
                        break
                else:
                    return True
            return False

        return unwind(explained(judge.table.root, 0))

    def example(self) -> list[str]:
        """The predictions of one legal tree. A row of no weight may have any."""
        table = self._judge.table
        texts, stack = ["any"] * len(table.weights), [(table.root, 0)]
        while stack:
            rows, depth = stack.pop()
            if self._judge.stop(rows, depth).is_fault:
                stack += [(part, depth + 1) for part in next(self._divisions(rows, depth))]
                continue
            spread = Distribution({table.outcome(y): w for y, w in rows.counts.items()})
            for i in rows.index.tolist():
                texts[i] = label_text(getattr(spread, STATISTIC[self._judge.criterion]))
        return texts
