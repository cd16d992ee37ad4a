"""Every best split of a table."""

from collections.abc import Iterator

from dtprob.data import Dataset, Kind
from dtprob.data.dataset import training_rows
from dtprob.errors import DataError
from dtprob.exact import Number, rational
from dtprob.learn.learners import default_criterion
from dtprob.spec.candidate import Candidate, greatest, least
from dtprob.spec.cart import best_binary
from dtprob.spec.conventions import midpoint
from dtprob.spec.criteria import CRITERIA, ENTROPY, pooled, weight
from dtprob.spec.cuts import cuts
from dtprob.spec.id3 import multiway_split, scored
from dtprob.spec.rules import CARTRules
from dtprob.spec.sample import Sample
from dtprob.tree import Threshold


def best_splits(
    data: Dataset, criterion: str | None = None, *, min_leaf: Number = 0, multiway: bool = False
) -> list[Candidate]:
    """Every tied optimum, in tie order, each with `.feature`, `.threshold`, `.gain` and `.split`.

    The splits are CART's, and so is the default criterion. With `multiway=True` they are the
    classroom ones: a branch for each category, the thresholds of best gain for a number, and
    missing values shared. That takes "entropy" (its default) or "gain_ratio" (which implies it).

    >>> data = Dataset.from_arrays({"u": [0, 0, 1], "v": [0, 0, 1]}, ["a", "a", "b"])
    >>> [(best.feature, str(best.threshold), str(best.gain)) for best in best_splits(data)]
    [('u', '1/2', '4/9'), ('v', '1/2', '4/9')]
    """
    data = training_rows(data)
    multiway = multiway or criterion == "gain_ratio"
    if multiway and criterion not in (None, "entropy", "gain_ratio"):
        raise DataError(f"multiway splits take 'entropy' or 'gain_ratio', not {criterion!r}")
    name = "entropy" if multiway else criterion or default_criterion(data)
    rules = CARTRules(criterion=name, min_leaf=rational(min_leaf, "min_leaf"))
    sample = Sample.of(data, numeric=CRITERIA[name].degree > 0)
    if multiway:
        return greatest(_classroom_splits(sample, sample.scaled(rules.min_leaf)), criterion or name)
    return list(best_binary(sample, rules))


def _classroom_splits(sample: Sample, minimum: int) -> Iterator[Candidate]:
    """For each feature that divides the rows, its multiway split or its thresholds of best gain."""
    for seen in map(sample.tabulate, sample.data.features):
        if seen.column.kind is not Kind.CATEGORICAL:
            for i in least(cuts(seen.tables, ENTROPY, minimum))[1]:
                threshold = midpoint(seen.column, seen.keys[i - 1], seen.keys[i])
                sides = pooled(seen.tables[:i]), pooled(seen.tables[i:])
                yield scored(sample, Threshold(seen.column.name, threshold, None), sides)
        elif len(seen.keys) > 1 and min(map(weight, seen.tables)) >= minimum:
            yield scored(sample, multiway_split(seen), seen.tables)
