"""The best split of each feature on its own, for `dtprob gain`, all in the same passes."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate
from typing import Any

import numpy as np
from attrs import evolve

from dtprob.data import Column, Dataset, Kind
from dtprob.exact import Loss, unscaled
from dtprob.scanning.growth import split_test
from dtprob.scanning.level import Level
from dtprob.scanning.screen import Screen
from dtprob.scanning.table import Scan
from dtprob.spec import cart
from dtprob.spec.criteria import CRITERIA
from dtprob.spec.cuts import Group, leaf_loss, loss_unit
from dtprob.spec.table import ScaledTable
from dtprob.spec.tabulation import Tabulation, tabulate
from dtprob.tree import Split

BUDGET = 20_000
"""About how many bins one pass makes in search of medians."""


def _tabulations(level: Level, criterion: str) -> list[Tabulation]:
    """The root against each feature, cut at least where that feature's best splits are."""
    (rows,), columns, is_entropy = level.nodes, level.scan.sketch.features, criterion == "entropy"
    numeric = [f for f, column in enumerate(columns) if column.kind is not Kind.CATEGORICAL]
    screen = Screen(is_entropy, alone=True, skips_missing=is_entropy)
    edges = screen.edges(level, {} if rows.is_pure else {0: numeric}).get(0, {})
    level.count({0: {f: edges.get(f, []) if f in numeric else None for f in range(len(columns))}})
    return [tabulate(rows, CRITERIA[criterion], column) for column in columns]


def _best(seen: Tabulation) -> Split | None:
    if len({y for group in seen.with_missing for y in group.counts}) < 2:
        return None
    return next((x.split for x in cart.greatest_gains(seen.rows, [seen], seen.criterion)), None)


def best_thresholds(scan: Scan) -> Iterator[tuple[Fraction | None, Dataset]]:
    """For each feature: its best threshold by entropy, and a small table with the same counts."""
    target = scan.sketch.target
    for seen in _tabulations(Level.roots(scan, ScaledTable.of(scan.sketch, False)), "entropy"):
        cells = [(g.low, y, w) for g in seen.with_missing for y, w in g.counts.items()]
        keys, classes, weights = zip(*cells, strict=True)
        data = Dataset(
            (evolve(seen.column, keys=np.where(np.isinf(keys), math.nan, keys)),),
            evolve(target, keys=target.distinct[[*classes]]),
            Column.of("weights", Kind.NUMERIC, [unscaled(w, scan.scale) for w in weights]),
        )
        split = None if seen.is_categorical else _best(seen.known)
        yield split.threshold if split else None, data


def errors_left(scan: Scan) -> Iterator[tuple[Split | None, dict[str, Any]]]:
    """The errors of the whole table, and then those that each feature's best split leaves."""
    table = ScaledTable.of(scan.sketch, True)
    splits = [None, *map(_best, _tabulations(root := Level.roots(scan, table), "squared_error"))]
    # To find medians, the target is cut as one more feature.
    sketch = evolve(scan.sketch, features=(*scan.sketch.features, scan.sketch.target))
    scan = evolve(scan, query=scan.query.let(**{f"k{len(scan.names)}": "y"}), sketch=sketch)
    (whole,) = _errors(Level(scan, scan.query, root.nodes, root.streams))
    tests = dict(enumerate(split_test(scan, split) for split in splits if split))
    sides: Iterator[dict[str, Loss]] = iter(())
    if tests:
        level = Level.roots(scan, table, [*tests])
        for rows in level.nodes:
            rows.groups = root.nodes[0].groups
        sides = _errors(level.below(tests))
    for split in splits:
        parts, unit = [next(sides), next(sides)] if split else [whole], 1 / root.nodes[0].weight
        yield split, {name: sum(part[name] for part in parts) * unit for name in whole}


def _errors(level: Level) -> Iterator[dict[str, Loss]]:
    """Each node's weighted sums of errors. Its median is in a bin that each pass narrows."""
    f, name, squared = len(level.scan.names) - 1, level.scan.names[-1], CRITERIA["squared_error"]
    cuts: dict[int, list[float]] = {i: [] for i in range(len(level.nodes))}
    size = min(max(BUDGET // len(cuts), 4), 256)
    while cuts:
        for i in cuts:
            level.nodes[i].groups.pop(name, None)
        level.count({i: {f: each} for i, each in cuts.items()})
        cuts = {
            i: [math.nextafter(g.low, -math.inf), *np.linspace(g.low, g.high, size).tolist()]
            for i in cuts
            if (g := _middle(level.nodes[i].groups[name])).low < g.high
        }
    for rows in level.nodes:
        (median,) = _middle(groups := rows.groups[name]).counts
        gaps = sum(abs(sum((y - median) * w for y, w in g.counts.items())) for g in groups)
        variance = leaf_loss(rows, squared, rows.counts) * loss_unit(rows, squared)
        yield {
            "squared_error": variance * rows.weight,
            "absolute_error": Fraction(gaps, rows.scale * rows.table.target_scale),
        }


def _middle(groups: list[Group]) -> Group:
    below = [*accumulate(group.weight for group in groups)]
    return next(g for g, weight in zip(groups, below, strict=True) if 2 * weight >= below[-1])
