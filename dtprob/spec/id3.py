"""ID3: one branch for each value of the feature that scores best."""

from collections.abc import Iterable

from dtprob.spec.candidate import Candidate, greatest
from dtprob.spec.rules import ID3Rules
from dtprob.spec.tabulation import Tabulation
from dtprob.tree import Categories


def multiway(seen: Tabulation) -> Candidate:
    """The split with a branch for each value at the node. A missing value goes down them all."""
    values = tuple((seen.column.value(group.low),) for group in seen.groups)
    sizes = *(group.weight for group in seen.groups), seen.missing.weight if seen.missing else 0
    return Candidate(Categories(seen.column.name, values, missing=None), seen.gain, sizes)


def candidates(features: Iterable[Tabulation]) -> list[Candidate]:
    """One for each feature that has two or more values at the node."""
    return [multiway(seen) for seen in features if len(seen.groups) > 1]


def best(features: Iterable[Tabulation], rules: ID3Rules) -> list[Candidate]:
    """Every candidate of the highest score, unless that is below `min_gain`."""
    found = greatest(candidates(features), rules.criterion)
    return found if found and found[0].score(rules.criterion) >= rules.min_gain else []
