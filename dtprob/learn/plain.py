"""The plain path: the specification that any faster engine must match."""

from functools import partial
from typing import TypeAlias

from dtprob.data import Dataset
from dtprob.learn.c45_pruning import collapse, prune_by_error
from dtprob.learn.grow import Progress, grow
from dtprob.model.tree import Approximation
from dtprob.spec.c45 import C45Search
from dtprob.spec.cart import choose_cart
from dtprob.spec.criteria import CRITERIA
from dtprob.spec.id3 import choose_id3
from dtprob.spec.rules import C45Rules, CARTRules, ID3Rules
from dtprob.spec.sample import Sample
from dtprob.tree import Node

Greedy: TypeAlias = ID3Rules | CARTRules | C45Rules


def fit_plain(
    data: Dataset, rules: Greedy, progress: Progress | None = None
) -> tuple[Node, frozenset[Approximation]]:
    """The root that `rules` give on a table with no row of weight 0."""
    if isinstance(rules, ID3Rules):
        return grow(Sample.of(data), partial(choose_id3, rules=rules), rules.max_depth, progress)
    if isinstance(rules, CARTRules):
        sample = Sample.of(data, numeric=CRITERIA[rules.criterion].degree > 0)
        return grow(sample, partial(choose_cart, rules=rules), rules.max_depth, progress)
    sample = Sample.of(data)
    root, approximations = grow(sample, C45Search.of(data, rules).choose, rules.max_depth, progress)
    if rules.collapse:
        root = collapse(root, rules.collapse_slack)
    if rules.prune:
        root, rounded = prune_by_error(root, sample, rules)
        if rounded:
            approximations |= {Approximation.ROUNDED_SHARES}
    return root, approximations
