"""From the grower's records to leaves and branches, many at a time."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise, repeat

import numpy as np

from dtprob.data import Column
from dtprob.engine.growth.decimals import midpoints
from dtprob.engine.growth.problem import Problem
from dtprob.engine.growth.schedule import Settled
from dtprob.engine.search.arrays import Array
from dtprob.engine.search.outcome import CLOSE, LEAF, PRESENCE, SUBSET, THRESHOLD
from dtprob.exact import unscaled
from dtprob.probability import Distribution, Value
from dtprob.spec.conventions import observed
from dtprob.spec.rules import C45Rules
from dtprob.tree import Categories, Leaf, Node, Presence, Split, Threshold
from dtprob.tree.nodes import assemble


def build(problem: Problem, records: Array, notes: Array, settled: Settled) -> Node:
    """The root of the grown tree."""
    kinds, parts = records["kind"], np.empty(len(records), object)
    parts[kinds == LEAF] = np.fromiter(_leaves(problem, records["start"][kinds == LEAF]), object)
    chosen = np.flatnonzero((kinds != LEAF) & (kinds < CLOSE))
    sorts = records["feature"][chosen] * CLOSE + kinds[chosen]
    order = np.argsort(sorts)
    for at in np.split(chosen[order], np.unique(sorts[order], return_index=True)[1])[1:]:
        parts[at] = np.fromiter(splits(problem, records[at], notes), object)
    for i in np.flatnonzero(kinds >= CLOSE):
        parts[i] = settled[records[i]["start"], records[i]["depth"]]
    return assemble(parts.tolist())


def _leaves(problem: Problem, starts: Array) -> Iterator[Leaf]:
    """Leaves tile the table, and within each the rows of one label are together."""
    table = problem.table
    labels, rows = table.order[-1] >> 32, table.order[-1] & 0xFFFFFFFF
    is_first = np.ones(len(rows), bool)
    is_first[1:] = labels[1:] != labels[:-1]
    is_first[starts] = True
    runs = np.flatnonzero(is_first)
    weights = np.add.reduceat(problem.exact_table.weights[rows], runs).tolist()
    if problem.weights.scale > 1:
        weights = list(map(cache(partial(unscaled, scale=problem.weights.scale)), weights))
    outcomes = tuple([problem.outcomes[y] for y in labels[runs].tolist()])
    weights = tuple(weights)
    # Leaves of classes repeat, and a distribution never changes, so equal ones can be shared.
    make = Distribution.unchecked if problem.numeric else cache(Distribution.unchecked)
    for a, b in pairwise([*np.searchsorted(runs, starts).tolist(), len(runs)]):
        yield Leaf(make(outcomes[a:b], weights[a:b]))


def splits(problem: Problem, records: Array, notes: Array) -> Iterator[Split]:
    """The splits of records that have one kind and one feature."""
    kind, column = records["kind"][0], problem.data.features[records["feature"][0]]
    names, first, last = repeat(column.name, len(records)), records["first"], records["last"]
    missing = repeat(None) if problem.shares_missing else records["missing"].tolist()
    if kind == PRESENCE:
        return map(Presence, names)
    if kind == THRESHOLD:
        thresholds = _thresholds(problem, column, column.keys[first], column.keys[last])
        return map(Threshold, names, thresholds, missing)
    noted = (notes[a:b].tolist() for a, b in zip(first.tolist(), last.tolist(), strict=True))
    group = partial(_two_groups if kind == SUBSET else _singletons, problem.categories(column))
    return map(Categories, names, map(group, noted), missing)


def _thresholds(problem: Problem, column: Column, below: Array, above: Array) -> Iterable[Fraction]:
    if isinstance(problem.rules, C45Rules) and problem.rules.observed_thresholds:
        return map(cache(partial(observed, column)), below.tolist(), above.tolist())
    return midpoints(column, below, above)


def _two_groups(values: list[Value], notes: list[int]) -> tuple[tuple[Value, ...], ...]:
    groups: tuple[list[Value], list[Value]] = [], []
    for note in notes:
        groups[note & 1].append(values[note >> 1])
    return tuple(groups[0]), tuple(groups[1])


def _singletons(values: list[Value], notes: list[int]) -> tuple[tuple[Value, ...], ...]:
    return tuple([(values[note >> 1],) for note in notes])
