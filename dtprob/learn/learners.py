"""ID3, C4.5 and CART.

Every learner takes `engine` ("auto", "plain" or "compiled"), which never changes the tree, and
`progress`, a function that is called with the part of the work that is done.
"""

from typing import Any

from attrs import fields_dict

from dtprob.data import Dataset, training_rows
from dtprob.errors import unknown
from dtprob.exact import Exact, Number, rational
from dtprob.learn.fit import fit
from dtprob.model import Tree
from dtprob.spec.criteria import Criterion
from dtprob.spec.learner import Progress
from dtprob.spec.rules import C45Rules, CARTRules, ID3Rules, non_negative


def default_criterion(data: Dataset) -> str:
    """Gini for text, booleans or at most 20 whole numbers; else squared error."""
    return "gini" if data.has_classes else "squared_error"


def id3(
    data: Dataset,
    criterion: str | Criterion = "entropy",
    min_gain: Number | Exact = 0,
    *,
    max_depth: int | None = None,
    engine: str = "auto",
    progress: Progress | None = None,
) -> Tree:
    """Quinlan's ID3. Every feature is taken as categories, and the target as classes.

    `criterion="gain_ratio"` gives the classroom C4.5. "adjusted_gain" or a `Criterion` of your own
    will do too. A node whose best score is strictly below `min_gain` is a leaf.

    >>> from dtprob import datasets
    >>> id3(datasets.load("weather")).root.split.feature
    'outlook'
    """
    data = training_rows(data)
    rules = ID3Rules(
        criterion=criterion, max_depth=max_depth, min_gain=non_negative(min_gain, "min_gain")
    )
    return fit(data, rules, engine, progress)


def c45(
    data: Dataset,
    confidence: Number = 0.25,
    min_leaf: Number = 2,
    prune: bool = True,
    *,
    max_depth: int | None = None,
    engine: str = "auto",
    progress: Progress | None = None,
    **rules: Any,
) -> Tree:
    """Quinlan's C4.5, Release 8, as Weka's J48 runs it. The target is taken as classes.

    Any other field of `C45Rules` may be given too, such as `cut_penalty=False`.

    >>> from dtprob import datasets
    >>> c45(datasets.load("weather")).n_leaves
    5
    """
    data = training_rows(data)
    if odd := rules.keys() - fields_dict(C45Rules).keys():
        raise unknown("C4.5 rule", odd.pop(), fields_dict(C45Rules))
    given: dict[str, Any] = {"confidence": confidence, "min_leaf": min_leaf, **rules}
    return fit(data, C45Rules(prune=prune, max_depth=max_depth, **given), engine, progress)


def cart(
    data: Dataset,
    criterion: str | Criterion | None = None,
    max_depth: int | None = None,
    min_split: Number = 0,
    min_leaf: Number = 0,
    min_gain: Number | Exact = 0,
    *,
    engine: str = "auto",
    progress: Progress | None = None,
) -> Tree:
    """Breiman's CART, by "gini", "entropy", "squared_error", "absolute_error" or a `Criterion`.

    With no criterion, the target decides between Gini and squared error. `min_split` and
    `min_leaf` are weights, and `min_gain` is a fall in the node's own impurity.

    >>> cart(Dataset.from_arrays([[0.1], [0.2]], ["a", "b"])).root.split.threshold
    Fraction(3, 20)
    """
    data = training_rows(data)  # first, so that cart(X, y) is told what to pass
    rules = CARTRules(
        criterion=default_criterion(data) if criterion is None else criterion,
        max_depth=max_depth,
        min_split=rational(min_split, "min_split"),
        min_leaf=rational(min_leaf, "min_leaf"),
        min_gain=non_negative(min_gain, "min_gain"),
    )
    return fit(data, rules, engine, progress)
