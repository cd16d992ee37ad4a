"""From a table and an algorithm's rules to a tree."""

from functools import partial

from attrs import evolve

from dtprob.data import Dataset, training_rows
from dtprob.engine.choice import learn_by
from dtprob.model import Tree
from dtprob.spec.criteria import Criterion
from dtprob.spec.learner import Approximation, Progress
from dtprob.spec.rules import GreedyRules


def fit(
    data: Dataset, rules: GreedyRules, engine: str = "auto", progress: Progress | None = None
) -> Tree:
    """The tree that `rules` give on `data`. Every engine returns the same one."""
    data, watched = training_rows(data), rules
    noted: set[Approximation] = set()
    if isinstance(rules.criterion, Criterion):
        on_float = partial(noted.add, Approximation.INEXACT_CRITERION)
        watched = evolve(rules, criterion=rules.criterion.reporting_floats(on_float))
    root, approximations = learn_by(engine, data, watched, progress)
    return Tree.fitted(root, data, rules, approximations | noted)
