"""From a table and an algorithm's rules to a tree, by the engine that suits the table."""

from dtprob.data import Dataset
from dtprob.errors import DataError, unknown
from dtprob.learn.grow import Progress
from dtprob.learn.plain import Greedy, fit_plain
from dtprob.model import Feature, Tree

ENGINES = ("auto", "plain")


def training_rows(data: Dataset) -> Dataset:
    """The rows that a learner sees."""
    if not isinstance(data, Dataset):
        raise DataError(
            f"expected a Dataset, not {type(data).__name__}; "
            "make one with Dataset.from_arrays(X, y) or read_table(path)"
        )
    return data.without_zero_weights()


def fit(
    data: Dataset, rules: Greedy, engine: str = "auto", progress: Progress | None = None
) -> Tree:
    """The tree that `rules` give on `data`. Every engine returns the same one."""
    if engine not in ENGINES:
        raise unknown("engine", engine, ENGINES)
    data = training_rows(data)
    root, approximations = fit_plain(data, rules, progress)
    features = tuple(map(Feature.of, data.features))
    return Tree(root, features, data.target.name, rules, approximations=approximations)
