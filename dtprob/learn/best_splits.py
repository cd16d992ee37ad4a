"""Every best split of a table."""

from dtprob.data import Dataset, training_rows
from dtprob.errors import DataError
from dtprob.exact import Number, rational
from dtprob.learn.learners import default_criterion
from dtprob.spec import cart
from dtprob.spec.c45 import C45
from dtprob.spec.candidate import Candidate, greatest
from dtprob.spec.criteria import Criterion, as_criterion, checked_for, names_for
from dtprob.spec.rows import Rows
from dtprob.spec.rules import C45Rules, non_negative
from dtprob.spec.tabulation import tabulate_all


def best_splits(
    data: Dataset,
    criterion: str | Criterion | None = None,
    *,
    min_leaf: Number = 0,
    multiway: bool = False,
) -> list[Candidate]:
    """Every tied optimum, in tie order, each with `.feature`, `.threshold`, `.gain` and `.split`.

    The splits are CART's, and so is the default criterion. With `multiway=True` they are the
    classroom ones: a branch for each category, the thresholds of best gain for a number, and
    missing values shared. That takes "entropy" (its default), a `Criterion` of your own, or
    "gain_ratio" or "adjusted_gain", which imply it.

    >>> data = Dataset.from_arrays({"u": [0, 0, 1], "v": [0, 0, 1]}, ["a", "a", "b"])
    >>> [(best.feature, str(best.threshold), str(best.gain)) for best in best_splits(data)]
    [('u', '1/2', '4/9'), ('v', '1/2', '4/9')]
    """
    data, least_weight = training_rows(data), rational(non_negative(min_leaf, "min_leaf"))
    chosen = as_criterion(criterion or ("entropy" if multiway else default_criterion(data)))
    if multiway and "id3" not in chosen.learners:
        taken = " or ".join(map(repr, names_for("id3")))
        raise DataError(f"multiway splits take {taken}, not {chosen.name!r}")
    rows = Rows.of(data, chosen.is_numeric)
    features = tabulate_all(rows, chosen)
    if not multiway and ("cart" in chosen.learners or "id3" not in chosen.learners):
        checked_for("cart", chosen)
        return list(cart.greatest_gains(rows, features, chosen, least_weight))
    plain = C45Rules(
        min_leaf=least_weight, scaled_minimum=False, cut_penalty=False, observed_thresholds=False
    )
    search = C45(plain, chosen, len(rows.counts), frozenset(), zero_gain_splits=True)
    divisible = (
        seen
        for seen in features
        if len(seen.groups) > 1
        and not (
            seen.is_categorical and min(g.weight for g in seen.groups) < rows.scaled(least_weight)
        )
    )
    return greatest((test for seen in divisible for test in search.best_tests(seen)), chosen)
