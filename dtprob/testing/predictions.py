"""Whether predictions on the training rows are those of some legal tree.

The oracle's judge says which splits and stops are legal. This only searches among them.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from dtprob.data import Dataset
from dtprob.exact import Loss
from dtprob.oracle import Claim, Fitted, Profile, Verdict
from dtprob.oracle.check.growth import judge_for
from dtprob.oracle.check.questions import divide
from dtprob.oracle.check.records import check_records
from dtprob.oracle.check.replay import Replay
from dtprob.oracle.check.rulings import Ruling
from dtprob.oracle.check.table import read
from dtprob.oracle.reports.wording import in_words, label_text, number_text
from dtprob.spec.rows import Rows
from dtprob.spec.ties import Move, least_cost

_CHANCE_ERROR = Fraction(1, 10**6)  # probabilities may be in float32


def _alike(one: Any, other: Any) -> bool:
    """Two leaves of the same mean may round it differently."""
    numbers = not (isinstance(one, str) or isinstance(other, str))
    return numbers and math.isclose(one, other, rel_tol=1e-14)


def _chances_text(chances: Mapping[Any, Any]) -> str:
    listed = ", ".join(f"{label_text(y)}: {number_text(p)}" for y, p in chances.items() if p)
    return f"{{{listed}}}"


def claim_text(claim: Claim) -> str:
    """A prediction, with its probabilities if there are any."""
    chances = f" {_chances_text(claim.probabilities)}" if claim.probabilities else ""
    return label_text(claim.prediction) + chances


def wrong_chances(
    data: Dataset, tree: Fitted, profile: Profile, chances: Sequence[dict[Any, Any]], strict: bool
) -> tuple[str, str] | None:
    """What was found and what is right, for a row whose probabilities are not its leaf's.

    Unless `strict`, they may be smoothed, so long as they favour a likeliest class.
    """
    table = read(data, tree, profile, numeric=False)
    replay = Replay.of(table, tree.nodes)
    visits = Counter(i for leaf in replay.leaves for i in replay.rows[leaf].index.tolist())
    for rows in (replay.rows[leaf] for leaf in replay.leaves):
        shares = dict(rows.distribution())
        for i in rows.index.tolist():
            given = chances[i]
            if strict:
                gap = max(abs(given.get(y, 0) - shares.get(y, 0)) for y in {*given, *shares})
            else:
                modes = [y for y in shares if shares[y] >= max(shares.values()) - _CHANCE_ERROR]
                gap = max(given.values()) - max(given.get(y, 0) for y in modes)
            if gap > _CHANCE_ERROR and visits[i] == 1:  # a shared row has no one leaf
                found = f"predict_proba gives {_chances_text(given)} for row {i}"
                return found, f"{_chances_text(shares)}, as in the tree"
    return None


class PredictionJudge:
    """The legal trees of one table under one profile and one set of options."""

    def __init__(self, data: Dataset, profile: Profile, options: dict[str, Any]) -> None:
        self._judge = judge_for(data, Fitted(nodes=(), options=options), profile)
        self.unsupported: str | None = None
        """Why a tree that was passed over might have been legal after all."""

    @property
    def prunes(self) -> bool:
        """Whether a node's fate depends on the rest of the tree. This search is local."""
        options = self._judge.options
        return bool(options.alpha or options.confidence or options.max_leaves)

    @property
    def mixes_leaves(self) -> bool:
        """Whether a row may be in several leaves or in none, for lack of a value."""
        table = self._judge.table
        return table.profile.missing != "both_sides" and table.has_missing

    def _is_legal(self, ruling: Ruling) -> bool:
        if ruling.verdict is Verdict.UNSUPPORTED:
            self.unsupported = in_words(self._judge.table, ruling.reason)
        return ruling.verdict not in (Verdict.FAULT, Verdict.UNSUPPORTED)

    def _divisions(self, rows: Rows, depth: int) -> Iterator[list[Rows]]:
        judge = self._judge
        for question in () if rows.is_pure else judge.choices(rows):
            parts = divide(judge.table, rows, question)
            if self._is_legal(judge.split(rows, depth, question, parts)):
                yield [part for part in parts if len(part)]

    def explains(self, claims: Sequence[Claim]) -> bool:
        """Whether some legal tree gives each row that has a weight what is claimed for it."""
        judge = self._judge

        def as_leaf(rows: Rows, depth: int) -> bool:
            here = [claims[i] for i in rows.index.tolist()]
            first, *others = {claim.prediction for claim in here}
            return (
                all(judge.table.numeric and _alike(first, other) for other in others)
                and all(self._is_legal(check_records(judge, claim, rows)) for claim in here)
                and self._is_legal(judge.stop(rows, depth))
            )

        def moves(place: tuple[Rows, int]) -> Iterator[Move[Loss, tuple[Rows, int]]]:
            """A tree costs nothing just if each of its leaves is as claimed."""
            rows, depth = place
            yield int(not as_leaf(rows, depth)), []
            for parts in self._divisions(rows, depth):
                yield 0, [(part, depth + 1) for part in parts]

        return not least_cost((judge.table.root, 0), moves, lambda x: (x[0].key, x[1]))

    def example(self, with_chances: bool) -> list[str]:
        """What one legal tree gives for each row. A row of no weight may have anything."""
        table = self._judge.table
        texts, stack = ["any"] * len(table.weights), [(table.root, 0)]
        while stack:
            rows, depth = stack.pop()
            must_split = self._judge.stop(rows, depth).is_fault
            if must_split and (parts := next(self._divisions(rows, depth), None)):
                stack += [(part, depth + 1) for part in parts]
                continue
            chances: dict[Any, Any] | None = {**rows.distribution()} if with_chances else None
            claim = Claim(prediction=self._judge.prediction(rows), probabilities=chances)
            for i in rows.index.tolist():
                texts[i] = claim_text(claim)
        return texts
