"""A split with its score."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property

from attrs import field, frozen

from dtprob.exact import Bits, Exact, Quotient
from dtprob.probability import Distribution, information
from dtprob.spec.criteria import Criterion, as_criterion
from dtprob.tree import Split


@frozen
class Candidate:
    """A split with its `gain`: the fall in the node's impurity, or a criterion's own score."""

    split: Split
    gain: Exact
    sizes: tuple[int, ...] = field(default=(), eq=False, repr=False)
    """In ID3 and C4.5, the scaled weight of each branch's known rows, and last of the rest."""
    exhaustive: bool = True
    """False if a feature that competed had too many categories for every partition to be tried."""
    barred_by: str | None = field(default=None, repr=False)
    """In an audit, the library's rule that keeps it from this split."""

    @property
    def feature(self) -> str:
        """The name of the feature that the split tests."""
        return self.split.feature

    @property
    def threshold(self) -> Fraction | None:
        """The t of `x <= t`, or None for a split of another kind."""
        return self.split.threshold

    @cached_property
    def split_information(self) -> Bits | None:
        """The entropy of the `sizes`, if there are any."""
        sizes = tuple(filter(None, self.sizes))
        spread = Distribution.unchecked(tuple(range(len(sizes))), sizes)
        return information.entropy(spread) if sizes else None

    def score(self, criterion: str | Criterion) -> Exact:
        """The gain ratio if that is the criterion, else the gain."""
        if not as_criterion(criterion).is_ratio:
            return self.gain
        spread = self.split_information
        assert isinstance(self.gain, Bits) and spread is not None
        return Quotient(self.gain, spread)


def greatest(candidates: Iterable[Candidate], criterion: str | Criterion) -> list[Candidate]:
    """Every candidate of the highest score, in order."""
    scored = [(candidate.score(criterion), candidate) for candidate in candidates]
    top = max((score for score, _ in scored), default=0)
    return [candidate for score, candidate in scored if score is top or score == top]
