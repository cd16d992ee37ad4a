"""A scored split, and the way to keep every tie."""

from collections.abc import Iterable
from fractions import Fraction
from typing import TypeVar

from attrs import frozen

from dtprob.exact import Bits, Quotient
from dtprob.spec.criteria import Loss
from dtprob.tree import Split

T = TypeVar("T")


@frozen
class Candidate:
    """A split with its `gain`: the fall in the node's impurity.

    `split_information` is set where the gain ratio may be wanted. `exhaustive` is false if a
    feature that competed had too many categories for every partition to be tried.
    """

    split: Split
    gain: Fraction | Bits
    split_information: Bits | None = None
    exhaustive: bool = True

    @property
    def feature(self) -> str:
        """The name of the feature that the split tests."""
        return self.split.feature

    @property
    def threshold(self) -> Fraction | None:
        """The t of `x <= t`, or None for a split of another kind."""
        return self.split.threshold

    def score(self, criterion: str) -> Fraction | Bits | Quotient:
        """The gain ratio if that is the criterion, else the gain."""
        if criterion != "gain_ratio":
            return self.gain
        assert isinstance(self.gain, Bits) and self.split_information is not None
        return self.gain / self.split_information


def least(scored: Iterable[tuple[Loss, T]]) -> tuple[Loss, list[T]]:
    """The least loss, and every item that has it, in order. With no item, the loss is None.

    >>> least([(2, "a"), (1, "b"), (1, "c")])
    (1, ['b', 'c'])
    """
    best: Loss = None
    ties: list[T] = []
    for loss, item in scored:
        if not ties or loss <= best:
            if not ties or loss < best:
                best, ties = loss, []
            ties.append(item)
    return best, ties


def greatest(candidates: Iterable[Candidate], criterion: str) -> list[Candidate]:
    """Every candidate of the highest score, in order."""
    return least((-candidate.score(criterion), candidate) for candidate in candidates)[1]
