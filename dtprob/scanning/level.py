"""All the nodes of one depth, which each pass over the source counts together."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from attrs import define, evolve, field, frozen
from toolz import groupby

from dtprob.data import Column, Dataset
from dtprob.data.column import Keys
from dtprob.scanning.query import Query, rows_of
from dtprob.scanning.sums import WEIGHT, as_counts, moments
from dtprob.scanning.table import Scan
from dtprob.spec.conventions import shares
from dtprob.spec.criteria import Criterion
from dtprob.spec.cuts import Group
from dtprob.spec.rows import Rows
from dtprob.spec.shortcuts import Counts, pooled
from dtprob.spec.table import ScaledTable
from dtprob.spec.tabulation import Tabulation, tabulate
from dtprob.tree import Leaf
from dtprob.tree.splits import EVERY_BRANCH

NEEDED = "slot IS NOT NULL OR h IS NOT NULL"

Edges = Mapping[int, Sequence[float] | None]
"""For some features by number: the keys after which to cut, or None to cut after each."""


@define(eq=False, kw_only=True)
class CountedRows(Rows):
    """The rows at a node, known only by their counts."""

    n_rows: int
    totals: Counts
    groups: dict[str, list[Group]] = field(factory=dict)
    """For the features that were counted, in order. A missing value's group is last."""
    ranges: dict[int, tuple[float, float]] = field(factory=dict)
    """For each feature by number, keys that none lies outside."""

    def __len__(self) -> int:
        return self.n_rows

    @cached_property
    def counts(self) -> Counts:
        return self.totals

    def of_groups(self, groups: Sequence[Group]) -> CountedRows:
        """The rows of some of the groups."""
        n_rows, totals = sum(g.n_rows for g in groups), pooled(g.counts for g in groups)
        return evolve(self, n_rows=n_rows, totals=totals, groups={}, ranges=dict(self.ranges))


@tabulate.register
def _(
    rows: CountedRows, criterion: Criterion, column: Column, bins: Keys | None = None
) -> Tabulation:
    """A feature that was not counted has no cut worth making, so it is one group."""
    groups = rows.groups.get(column.name) or [Group(0, 0, rows.counts, len(rows), rows.total)]
    missing = groups[-1] if groups[-1].low == math.inf else None
    known = groups[:-1] if missing else groups
    return Tabulation(rows, criterion, column, known, missing, len(rows), rows.total)


class Test(NamedTuple):
    """Where a node sends each key of a feature. A negative route is no branch."""

    feature: int
    n_branches: int
    missing: int
    routes: Sequence[int]
    """For each rank; or with a `limit`, for the keys up to it and for the rest."""
    limit: float | None = None
    shares: bool = False
    """Whether what is bound for `EVERY_BRANCH` is shared among the branches that have rows."""

    def route(self, key: float) -> int:
        """The branch of a group's key."""
        if key == math.inf:
            return self.missing
        return self.routes[int(key if self.limit is None else key > self.limit)]


@frozen(eq=False)
class Level:
    """In the query, a row's `s` is the number of its stream, or null if it has reached a leaf.

    A stream is rows at one node that all have the same part of their weight there. Only sharing a
    missing value gives a node more than one, and it copies the row into each branch.
    """

    scan: Scan
    query: Query
    nodes: list[CountedRows]
    streams: list[tuple[int, Fraction]]
    _empty: set[int] = field(factory=set, init=False)

    @staticmethod
    def roots(scan: Scan, table: ScaledTable, trees: Sequence[int] = (0,)) -> Level:
        """A root for each of these trees, in one pass. `table` is made from the scan's sketch.

        If the scan has `draws`, a row weighs that many times more in each tree.
        """
        query, table = scan.query, scan.scaled(table)
        is_drawn = "draws" in query.columns
        if len(trees) > 1 or is_drawn:
            query = query.repeated(str(len(trees)))
            times = f"get(draws, CAST({query.at(trees, 'nth')} AS INT))" if is_drawn else "1"
            query = query.let(times=times).let(
                s="CASE WHEN times > 0 THEN s + nth END",
                h="CASE WHEN nth = 0 THEN h END",
                w="w * times",
                w_units="w_units * times",
            )
            query = query.without("nth", "times", "draws").where("s >= 0 OR h IS NOT NULL")
        keys = (column.distinct.tolist() or [0.0] for column in scan.sketch.features)
        ranges = {f: (each[0], each[-1]) for f, each in enumerate(keys)}
        nodes = [
            CountedRows(table, np.arange(0), scan.scale, n_rows=0, totals={}, ranges={**ranges})
            for _ in trees
        ]
        level = Level(scan, query, nodes, [(i, Fraction(1)) for i in range(len(trees))])
        for (s,), n, counts in level._sums(query, "s"):
            nodes[s].n_rows += n
            _add(nodes[s].totals, counts)
        return level

    def _sums(self, query: Query, *keys: str, **more: str) -> Iterator[tuple[Any, int, Counts]]:
        """One pass. For the rows that have the first key: the keys and `more`, rows and counts.

        The same keys may come several times.
        """
        scan, n_own = self.scan, len(keys) + len(more)
        y = "y_unit" if scan.target_units else "y"
        sums = WEIGHT | (moments(bool(scan.sketch.weight_column)) if scan.target_units else {})
        query = query.let(**{x: f"CASE WHEN {keys[0]} >= 0 THEN {x} END" for x in (y, "w_unit")})
        found = scan.fetch(query, *keys, y, "w_unit", **more, **sums)
        found = found.filter(found[keys[0]].is_valid())
        listed = zip(
            scan.sketch.target.keys.tolist(), self.nodes[0].table.targets.tolist(), strict=True
        )
        targets = scan.target_units or dict(listed)
        for row in rows_of(found, *keys, *more, y, "w_unit", *sums):
            key, unit, n, units, *rest = row[n_own:]
            target, times = targets[key], scan.units[unit]
            counts = as_counts(int(units), *map(int, rest)) if rest else {1: int(units)}
            yield row[:n_own], n, {k * target: w * times for k, w in counts.items()}

    def cells(self, slots: Mapping[tuple[int, int], int], *kept: str) -> Query:
        """A row for each value `x` that has a `slot`, by its stream and feature.

        Each row of the source also stays once with its hash, so that a change is seen.
        """
        used = sorted({f for _, f in slots})
        names = [self.scan.key_names[f] for f in used]
        numbers = [slots.get((s, f), -1) for s in range(len(self.streams)) for f in used]
        query = self.query.select("h", "s", *kept, *names).stacked(*names)
        slot = query.at(numbers, f"s * {len(used)} + f")
        query = query.select("x", *kept, h="CASE WHEN f = 0 THEN h END", slot=f"nullif({slot}, -1)")
        return query.where(NEEDED)

    def count(self, edges: Mapping[int, Edges]) -> None:
        """Give some nodes their `groups`, in one pass."""
        pairs = [(s, f) for s, (i, _) in enumerate(self.streams) for f in edges.get(i, ())]
        if not pairs:
            return
        kept = [x for x in self.query.columns if x == "y" or "_unit" in x]
        cuts = [edges[self.streams[s][0]][f] for s, f in pairs]
        query = self.cells({pair: k for k, pair in enumerate(pairs)}, *kept)
        lists = dict[tuple[float, ...], int]()  # most nodes have just a library's own bins
        which = [lists.setdefault(tuple(each or ()), len(lists)) for each in cuts]
        query = query.let(which=query.at(which, "slot")).ranked({"x": [*lists]}, "which")
        by_value = query.at([int(each is None) for each in cuts], "slot")
        part = f"WHEN {by_value} = 1 OR x IS NULL THEN x ELSE x_rank"
        query = query.let(part=f"CASE WHEN slot IS NULL THEN NULL {part} END")
        factors = [int(part * self.nodes[i].scale / self.scan.scale) for i, part in self.streams]
        groups: dict[tuple[int, int, float], Group] = {}
        self._empty.update(s for s, _ in pairs)
        found = self._sums(query, "slot", "part", low="min(x)", high="max(x)")
        for (slot, at, low, high), n, counts in found:
            s, f = pairs[slot]
            at, low, high = (math.inf,) * 3 if at is None else (at, low, high)
            self._empty.discard(s)
            if (group := groups.get(place := (self.streams[s][0], f, at))) is None:
                group = groups[place] = Group(low, high, {}, 0, 0)
            group.low, group.high = min(group.low, low), max(group.high, high)
            group.n_rows += n
            group.weight += sum(counts.values()) * factors[s]
            _add(group.counts, counts, factors[s])
        for (i, f, _), group in sorted(groups.items(), key=lambda item: item[0]):
            self.nodes[i].groups.setdefault(self.scan.names[f], []).append(group)

    def below(self, tests: Mapping[int, Test]) -> Level:
        """The next level: in order, the branches of these nodes, whose features were counted."""
        nodes, streams = list[CountedRows](), list[tuple[int, Fraction]]()
        plans = [(-1, math.inf, 0, 0)] * (len(self.streams) + 1)
        firsts, copies = [-1], [1]
        of_node = groupby(
            lambda s: self.streams[s][0], sorted({*range(len(self.streams))} - self._empty)
        )
        for i, test in tests.items():
            rows, start = self.nodes[i], len(nodes)
            sides = groupby(
                lambda g, test=test: test.route(g.low),
                rows.groups.get(self.scan.names[test.feature], ()),
            )
            parts = [rows.of_groups(sides.get(k, [])) for k in range(test.n_branches)]
            portions: dict[int, Fraction] = {}
            if test.shares and EVERY_BRANCH in sides and any(map(len, parts)):
                parts, portions = _with_shares(parts, rows.of_groups(sides[EVERY_BRANCH]))
            nodes += parts
            for s in of_node.get(i, ()):
                own, first = self.streams[s][1], len(streams)
                streams += [(start + k, own) for k in range(test.n_branches)]
                shared = len(streams) if portions else -1
                streams += [(start + k, own * portion) for k, portion in portions.items()]
                limit = math.inf if test.limit is None else test.limit
                plans[s] = test.feature, limit, int(test.limit is None), len(firsts)
                for k in test.missing, *test.routes:
                    firsts.append(first + k if k >= 0 else shared if k == EVERY_BRANCH else -1)
                    copies.append(len(portions) if k == EVERY_BRANCH and portions else 1)
        feature, limit_, by_rank, origin = (self.query.at(x, "s") for x in zip(*plans, strict=True))
        used = sorted({test.feature for test in tests.values()})
        x = " ".join(f"WHEN {f} THEN {self.scan.key_names[f]}" for f in used)
        answer = (
            f"WHEN x IS NULL THEN 0 WHEN {by_rank} = 1 THEN x + 1 WHEN x > {limit_} THEN 2 ELSE 1"
        )
        query = (
            self.query.let(f=feature)
            .let(x=f"CASE f {x} END")
            .let(s=f"{origin} + CASE {answer} END")
        )
        stream = f"nullif({query.at(firsts, 's')}, -1)"
        if max(copies) > 1:
            query = query.repeated(f"coalesce({query.at(copies, 's')}, 1)")
            query = query.let(s=f"{stream} + nth", h="CASE WHEN nth = 0 THEN h END")
        else:
            query = query.let(s=stream)
        return Level(self.scan, query.without("f", "x", "nth"), nodes, streams)

    def collect(self, wanted: Sequence[int]) -> Iterator[tuple[int, Dataset]]:
        """The rows of some nodes, in one pass. Rows that are alike become one, of more weight."""
        chosen = set(wanted)
        is_wanted = self.query.at([int(i in chosen) for i, _ in self.streams], "s")
        keys = ["s", *self.scan.key_names, "y", "w_unit"]
        query = self.query.let(wanted=is_wanted)
        query = query.let(**{key: f"CASE WHEN wanted = 1 THEN {key} END" for key in keys})
        found = self.scan.fetch(query, *keys, **WEIGHT)
        found = found.filter(found["s"].is_valid())
        owners = np.array([i for i, _ in self.streams])[found["s"].to_numpy().astype(int)]
        places = groupby(owners.tolist().__getitem__, range(len(owners)))
        for i in wanted:
            groups = list(rows_of(found.take(places[i]), *keys, "units"))
            factors = [self.streams[int(group[0])][1] for group in groups]
            yield i, self.scan.dataset(self.scan.sketch.features, [g[1:] for g in groups], factors)

    def leaves(self, wanted: Sequence[int]) -> Iterator[tuple[int, Leaf]]:
        """These nodes as leaves. Summed targets take a pass, as a leaf lists its own."""
        if not (self.scan.target_units and wanted):
            return ((i, self.nodes[i].leaf()) for i in wanted)
        chosen = set(wanted)
        node = self.query.at([i if i in chosen else -1 for i, _ in self.streams], "s")
        found = self.scan.distributions(self.query.let(s=f"nullif({node}, -1)"))
        return ((i, Leaf(distribution)) for i, distribution in found)


def _add(total: Counts, counts: Counts, times: int = 1) -> None:
    for y, w in counts.items():
        total[y] = total.get(y, 0) + w * times


def _with_shares(
    parts: Sequence[CountedRows], unknown: CountedRows
) -> tuple[list[CountedRows], dict[int, Fraction]]:
    """The parts with their shares of the `unknown` rows, and the share of each that has any."""
    filled = [k for k, part in enumerate(parts) if len(part)]
    sizes, rounded = shares([parts[k].total for k in filled])
    whole, shared = sum(sizes), list(parts)
    for k, size in zip(filled, sizes, strict=True):
        both = (parts[k], whole), (unknown, size)
        shared[k] = evolve(
            parts[k],
            scale=unknown.scale * whole,
            rounded=unknown.rounded or rounded,
            n_rows=len(parts[k]) + len(unknown),
            totals=pooled({y: w * times for y, w in x.counts.items()} for x, times in both),
        )
    return shared, {k: Fraction(size, whole) for k, size in zip(filled, sizes, strict=True)}
