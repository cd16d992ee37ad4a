"""Worked solutions: how a tree follows from its table, node by node, as a textbook shows it."""

from dtprob.data import Dataset, training_rows
from dtprob.errors import checked_name
from dtprob.formats.steps.solution import solution
from dtprob.formats.steps.writers import WRITERS
from dtprob.model import Tree, as_tree


def to_steps(tree: Tree, data: Dataset, format: str = "text") -> str:
    """Each node's counts, scores and ties, and why it split, stopped or was pruned.

    `data` must be the table that the tree was learned from. `format` is "text", "markdown" or
    "latex", which gives a whole document.

    >>> import dtprob
    >>> data = dtprob.datasets.load("weather")
    >>> "Split on outlook" in to_steps(dtprob.id3(data), data)
    True
    """
    checked_name("format", format, WRITERS)
    return WRITERS[format](list(solution(as_tree(tree), training_rows(data))))
