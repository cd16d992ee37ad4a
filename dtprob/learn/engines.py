"""From a table and an algorithm's rules to a tree, by the engine that suits the table."""

from contextlib import suppress

from dtprob.data import Dataset
from dtprob.data.dataset import training_rows
from dtprob.errors import unknown
from dtprob.learn.grow import Progress
from dtprob.learn.patience import OutOfPatience, on_the_clock
from dtprob.learn.plain import Greedy, fit_plain
from dtprob.model import Tree
from dtprob.model.tree import Approximation
from dtprob.tree import Node

ENGINES = ("auto", "plain", "compiled")


def fit(
    data: Dataset, rules: Greedy, engine: str = "auto", progress: Progress | None = None
) -> Tree:
    """The tree that `rules` give on `data`. Every engine returns the same one."""
    if engine not in ENGINES:
        raise unknown("engine", engine, ENGINES)
    data = training_rows(data)
    root, approximations = _by_engine(data, rules, engine, progress)
    return Tree.fitted(root, data, rules, approximations)


def _by_engine(
    data: Dataset, rules: Greedy, engine: str, progress: Progress | None
) -> tuple[Node, frozenset[Approximation]]:
    if engine == "plain":
        return fit_plain(data, rules, progress)
    if engine == "auto":
        progress = progress and _never_back(progress)
        with suppress(OutOfPatience):
            return fit_plain(on_the_clock(data, rules), rules, progress)
    from dtprob.engine.growth.fit import fit_compiled

    return fit_compiled(data, rules, progress)


def _never_back(progress: Progress) -> Progress:
    """The compiled path starts afresh when it takes over, but a progress bar should not."""
    most = 0.0

    def report(done: float) -> None:
        nonlocal most
        progress(most := max(most, done))

    return report
