"""What the search of a node comes to."""

from typing import NamedTuple

from dtprob.engine.jit import kernel

LEAF, THRESHOLD, PRESENCE, SUBSET, MULTIWAY = range(5)
CLOSE = 5
"""The plain search must choose among the features in `Scratch.shortlisted`."""
OPEN = 6
"""The plain search must choose among all the features."""


class Choice(NamedTuple):
    """What to do at a node. A two-way split leaves each row's branch in `Scratch.side`."""

    kind: int
    feature: int
    cut: int
    """For a threshold, how many of the feature's entries are below it."""
    missing: int
    """The branch for a missing value."""
    unproved: bool
    """Whether a feature had too many categories to try every partition."""


@kernel
def undivided(kind: int, unproved: bool) -> Choice:
    """A `Choice` that is not a split."""
    return Choice(kind, 0, 0, 0, unproved)
