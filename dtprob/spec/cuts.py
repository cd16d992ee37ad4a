"""The sweep: the loss of every way to cut a list of groups in two.

A loss is a scaled weight times an impurity, so a split's is the sum over its branches. Under a
criterion that scores whole splits, it is the weight times minus the score.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

from attrs import define

from dtprob.exact import Exact, Loss, add_up
from dtprob.spec.criteria import Criterion
from dtprob.spec.rows import Rows
from dtprob.spec.shortcuts import Counts, pooled


@define(eq=False)
class Group:
    """The rows of a node whose keys run from `low` to `high`. A missing value's key is infinite."""

    low: float
    high: float
    counts: Counts
    n_rows: int
    weight: int


class Cut(NamedTuple):
    """The first `size` of some groups against the rest. `n_rows` and `weight` are the first's."""

    loss: Exact
    groups: Sequence[Group]
    size: int
    n_rows: int
    weight: int

    @property
    def sides(self) -> tuple[Sequence[Group], Sequence[Group]]:
        """The groups of each side."""
        return self.groups[: self.size], self.groups[self.size :]


def leaf_loss(rows: Rows, criterion: Criterion, counts: Counts) -> Loss:
    """The loss of the part of `rows` that has these counts."""
    if criterion.shortcut:
        return next(criterion.shortcut.running([counts]))
    return criterion.impurity(rows.distribution(counts)) * sum(counts.values())


def split_loss(rows: Rows, criterion: Criterion, branches: Sequence[Counts]) -> Exact:
    """The loss that a split into these branches leaves."""
    if criterion.score:
        weight = sum(sum(counts.values()) for counts in branches)
        return criterion.score([rows.distribution(counts) for counts in branches]) * -weight
    return add_up(leaf_loss(rows, criterion, counts) for counts in branches)


def unsplit_loss(rows: Rows, criterion: Criterion, counts: Counts) -> Loss:
    """The loss of a split that gains nothing."""
    return 0 if criterion.score else leaf_loss(rows, criterion, counts)


def loss_unit(rows: Rows, criterion: Criterion) -> Fraction:
    """What a loss at this node is multiplied by, to give an impurity or a gain."""
    degree = criterion.shortcut.degree if criterion.shortcut else 0
    return Fraction(1, rows.total * rows.table.target_scale**degree)


def cuts(rows: Rows, criterion: Criterion, groups: Sequence[Group]) -> list[Cut]:
    """Every cut of the groups in this order, from the first gap to the last."""
    parts = [group.counts for group in groups]
    losses: list[Exact]
    if criterion.shortcut:
        running = criterion.shortcut.running
        after = list(running(parts[:0:-1]))
        losses = [before + after[~i] for i, before in enumerate(running(parts[:-1]))]
    else:
        rest, first, losses = pooled(parts), Counts(), []
        for counts in parts[:-1]:
            first = pooled([first, counts])
            rest = {y: left for y, w in rest.items() if (left := w - counts.get(y, 0))}
            losses.append(split_loss(rows, criterion, [first, rest]))
    n_rows, weights = accumulate(g.n_rows for g in groups), accumulate(g.weight for g in groups)
    return [
        Cut(loss, groups, size, n, weight)
        for size, (loss, n, weight) in enumerate(zip(losses, n_rows, weights, strict=False), 1)
    ]
