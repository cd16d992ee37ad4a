"""CART's search: the two-way splits of least loss."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias

from dtprob.data import Column, Kind
from dtprob.spec.candidate import Candidate, least
from dtprob.spec.conventions import MAX_EXHAUSTIVE_CATEGORIES, heaviest, midpoint
from dtprob.spec.criteria import CRITERIA, Criterion, Loss, pooled, weight
from dtprob.spec.cuts import cuts
from dtprob.spec.rules import CARTRules
from dtprob.spec.sample import Sample, Tabulation
from dtprob.spec.subsets import Subset, best_subsets
from dtprob.tree import Categories, Presence, Split, Threshold

Deferred: TypeAlias = Callable[[], Split]
"""A split that is built only if it wins."""


def threshold_split(seen: Tabulation, i: int, missing: int | None = None) -> Threshold:
    """The split just below `seen.keys[i]`. With no side given for missing, the heavier one."""
    if missing is None:
        missing = heaviest([weight(pooled(side)) for side in (seen.tables[:i], seen.tables[i:])])
    return Threshold(seen.column.name, midpoint(seen.column, *seen.keys[i - 1 : i + 1]), missing)


def subset_split(seen: Tabulation, subset: Subset) -> Categories:
    """The categories at these positions against the rest. Missing is the last position."""
    chosen, n = set(subset), len(seen.keys)
    sides = [[i for i in range(n) if (i in chosen) == first] for first in (True, False)]
    if seen.missing:
        missing = int(n not in chosen)
    else:
        missing = heaviest([sum(weight(seen.tables[i]) for i in side) for side in sides])
    groups = tuple(tuple(seen.column.value(seen.keys[i]) for i in side) for side in sides)
    return Categories(seen.column.name, groups, missing)


def _numeric(
    seen: Tabulation, criterion: Criterion, minimum: int
) -> Iterator[tuple[Loss, Deferred]]:
    """In tie order: lowest threshold, missing on the left first, present against missing last."""
    if not seen.missing:
        for loss, i in cuts(seen.tables, criterion, minimum):
            yield loss, partial(threshold_split, seen, i)
        return
    on_left = {i - 1: loss for loss, i in cuts([seen.missing, *seen.tables], criterion, minimum)}
    on_right = {i: loss for loss, i in cuts([*seen.tables, seen.missing], criterion, minimum)}
    for i in range(1, len(seen.tables)):
        for side, losses in enumerate((on_left, on_right)):
            if i in losses:
                yield losses[i], partial(threshold_split, seen, i, side)
    if 0 in on_left:
        yield on_left[0], partial(Presence, seen.column.name)


def best_binary(
    sample: Sample, rules: CARTRules, columns: Iterable[Column] | None = None
) -> Iterator[Candidate]:
    """Every admissible split of least loss, in tie order, on all features or just `columns`."""
    criterion, minimum = CRITERIA[rules.criterion], sample.scaled(rules.min_leaf)
    scored: list[tuple[Loss, Deferred]] = []
    exhaustive = True
    for column in sample.data.features if columns is None else columns:
        seen = sample.tabulate(column)
        tables = [*seen.tables, seen.missing] if seen.missing else seen.tables
        if len(tables) < 2:
            continue
        if column.kind is Kind.CATEGORICAL:
            few = len(seen.keys) <= MAX_EXHAUSTIVE_CATEGORIES
            loss, subsets, proved = best_subsets(tables, criterion, minimum, few)
            scored += [(loss, partial(subset_split, seen, subset)) for subset in subsets]
            exhaustive &= proved
        else:
            loss, ties = least(_numeric(seen, criterion, minimum))
            scored += [(loss, build) for build in ties]
    loss, ties = least(scored)
    if ties:
        gain = sample.per_row(criterion.loss(sample.counts) - loss, criterion)
        yield from (Candidate(build(), gain, exhaustive=exhaustive) for build in ties)


def choose_cart(
    sample: Sample, rules: CARTRules, columns: Iterable[Column] | None = None
) -> Candidate | None:
    """The first best split, or None if the node is to be a leaf."""
    if sample.total < sample.scaled(max(rules.min_split, 2 * rules.min_leaf)):
        return None
    best = next(best_binary(sample, rules, columns), None)
    return None if best is None or best.gain < rules.min_gain else best
