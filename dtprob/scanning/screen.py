"""Finding the few thresholds that could be best, without a count for each value.

The engine adds doubles in bins of a feature. A cut between two bins then has a known gain, and one
inside a bin has a bound. Only the bins whose bound reaches the best gain are divided again.

The bound: each row has a target u in [0, 1], for a number or for each class against the rest. A
side's gain is convex in its weight and its sum of u. Any part of a bin lies in the parallelogram
that two lumps span, one at the bin's least u and one at its greatest, so a corner gains the most.

Doubles only discard. Every sum is of terms that are not negative, so that n of them have a relative
error below n / 2^53, which `_survivors` turns into room that a score must lose by.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from dtprob.errors import LimitError
from dtprob.scanning.level import NEEDED, CountedRows, Edges, Level
from dtprob.scanning.query import Query

BUDGET = 200_000
"""About how many bins one pass makes."""

MAX_BY_VALUE = 10_000
"""A node of more rows is never cut at each value of a feature, however many bins are to spare."""

MAX_SURVIVORS = 500_000
"""The most bins and thresholds of one level that doubles may fail to discard."""

Floats: TypeAlias = NDArray[np.float64]

# A table of bins has these columns, and then a sum of weight x u for each u.
LOW, HIGH, LEAST, MOST, NUMBER, ROWS, WEIGHT, SUMS = range(8)


@frozen
class Screen:
    """Which cuts compete, and how close to the best one must be to survive."""

    is_entropy: bool
    sure: tuple[int, float] = (0, 0)
    """The rows and weight with which a side is surely allowed."""
    possible: tuple[int, float, float] = (0, 0, math.inf)
    """A side may be allowed if it has these rows and this weight, or else the last weight."""
    tolerance: float = 0
    """Gains this close to the best, as a part of the node's impurity, survive too."""
    target_error: float = 2**-50
    is_open: Callable[[int, float, float], bool] = lambda feature, below, above: True
    """Whether the learner surely sees the cut between two keys."""
    alone: bool = False
    """Whether the best cuts of each feature are wanted, and not just the node's."""
    skips_missing: bool = False
    """Whether a feature is scored on just the rows that have it, if their classes differ."""

    def edges(self, level: Level, wanted: Mapping[int, Sequence[int]]) -> dict[int, Edges]:
        """The cuts that survive, in some features of some nodes. Each node has just one stream."""
        streams = {i: s for s, (i, _) in enumerate(level.streams) if i in wanted}
        pairs = [(i, f) for i in streams for f in wanted[i]]
        found: dict[int, Edges] = {i: {} for i in streams}
        if not pairs:
            return found
        spans = {i: _span(level.nodes[i]) for i in streams}
        query = _with_u(level, [spans.get(i, (0.0, 1.0)) for i, _ in level.streams])
        slots = {(streams[i], f): k for k, (i, f) in enumerate(pairs)}
        query = Level(level.scan, query, level.nodes, level.streams).cells(slots, "u", "w")
        live = [
            (pair, *level.nodes[pair[0]].ranges[pair[1]], len(level.nodes[pair[0]]))
            for pair in pairs
        ]
        bins: dict[tuple[int, int], Floats] = {}
        while live:
            query, size, made = _divided(level, query, live)
            for (pair, *_), new in zip(live, made, strict=True):
                bins[pair] = np.concatenate([bins[pair], new]) if pair in bins else new
            nodes, following = {pair[0] for pair, *_ in live}, {}
            for i in sorted(nodes):
                own = {f: (x := bins[i, f])[np.argsort(x[:, LOW])] for f in wanted[i]}
                found[i], doubtful = self._survivors(level.nodes[i], spans[i], own)
                for f, mask in doubtful.items():
                    if len(known := own[f][~np.isnan(own[f][:, LOW])]):
                        level.nodes[i].ranges[f] = float(known[0, LOW]), float(known[-1, HIGH])
                    for low, high, number, n in own[f][mask][:, [LOW, HIGH, NUMBER, ROWS]].tolist():
                        following[int(number)] = (i, f), low, high, int(n)
                    bins[i, f] = own[f][~mask]
                    bins[i, f][:, NUMBER] = -1
            n_cuts = sum(len(cuts or ()) for each in found.values() for cuts in each.values())
            if len(following) + n_cuts > MAX_SURVIVORS:
                raise LimitError(
                    f"over {MAX_SURVIVORS:,} thresholds are tied for the best, or nearly so; "
                    "round the scanned features"
                )
            live = [following[number] for number in sorted(following)]
            query = query.select("h", "x", "u", "w", slot=f"slot * {size} + part")
            query = query.renumbered("slot", sorted(following)).where(NEEDED)
        return found

    def _survivors(
        self, rows: CountedRows, span: tuple[float, float], bins: dict[int, Floats]
    ) -> tuple[Edges, dict[int, NDArray[np.bool_]]]:
        """The cuts between bins that survive, and the bins in which one may."""
        n_sums = len(rows.table.classes or [0])
        rounding = (len(rows) + 64) * 2**-49
        error = rounding * n_sums
        if rows.table.classes is None:  # a double is not quite the decimal that it stands for
            error += (self.target_error * (abs(span[0]) + span[1]) + 1e-320) / span[1]
        margin = self.tolerance * n_sums
        scores = {f: self._scores(each, rounding) for f, each in bins.items()}
        floors = {}
        for f, (_, sure, _) in scores.items():
            keys, ranked = bins[f][:, [HIGH, LOW]].tolist(), np.argsort(-sure).tolist()
            ends = ((k, keys[k][0], keys[k + 1][1]) for k in ranked if sure[k] > -math.inf)
            floors[f] = next(
                (sure[k] for k, a, b in ends if b != b or self.is_open(f, a, b)), -math.inf
            )
        edges, doubtful = dict[int, Sequence[float] | None](), {}
        for f, (possible, _, inside) in scores.items():
            best = floors[f] if self.alone else max(floors.values())
            if self.is_entropy:
                floor = best - 2 * error - margin
            else:  # the error is in the root of the score
                floor = max(max(best, 0) ** 0.5 - error, 0) ** 2 - margin
                floor = max(max(floor, 0) ** 0.5 - error, 0) ** 2
            floor = max(floor, 0)
            if cuts := bins[f][possible >= floor, HIGH].tolist():
                edges[f] = cuts
            doubtful[f] = (
                (inside >= floor) & (bins[f][:, LOW] < bins[f][:, HIGH]) & (bins[f][:, NUMBER] >= 0)
            )
        return edges, doubtful

    def _scores(self, bins: Floats, rounding: float) -> tuple[Floats, Floats, Floats]:
        """For each bin: the gain of the cut after it, if that may be allowed, and if it surely is;
        and a bound on the cuts inside it. What is not allowed has minus infinity."""
        is_known = ~np.isnan(bins[:, LOW])
        sums = bins[:, ROWS:] * (is_known[:, None] if self.skips_missing else 1)
        own, missing, total = sums * is_known[:, None], sums[~is_known].sum(0), sums.sum(0)
        if self.skips_missing and np.count_nonzero(total[2:]) < 2:
            return (np.full(len(bins), -math.inf),) * 3
        before, after = (np.cumsum(np.vstack([0 * total, x[:-1]]), 0) for x in (own, own[::-1]))
        after, mean = after[::-1], np.maximum(total[2:] / total[1], 1e-300)
        least, most, weight = bins[:, [LEAST]], bins[:, [MOST]], own[:, [1]]
        spread = np.where(most > least, most - least, 1)
        lows = np.clip((weight * most - own[:, 2:]) / spread, 0, weight)
        highs = np.where(
            most > least, np.clip((own[:, 2:] - weight * least) / spread, 0, weight), weight
        )

        def gain(side: Floats, low: float = 0, high: float = 0) -> Any:
            w = side[:, [1]] + low * lows + high * highs
            m = (side[:, 2:] + low * lows * least + high * highs * most) / np.maximum(w, 1e-300)
            terms = (
                m * np.log(np.maximum(m, 1e-300) / mean) - m + mean
                if self.is_entropy
                else (m - mean) ** 2
            )
            return np.maximum(terms, 0) * (w / total[1])

        def may(side: Floats) -> Any:
            (n, w, instead), has = self.possible, side[:, 1] * (1 + rounding)
            return (side[:, 0] > 0) & (((side[:, 0] >= n) & (has >= w)) | (has >= instead))

        def surely(side: Floats) -> Any:
            return (side[:, 0] >= max(self.sure[0], 1)) & (
                side[:, 1] * (1 - rounding) >= self.sure[1]
            )

        found = np.full((3, len(bins)), -math.inf)
        ways = [(before, after + missing), (before + missing, after)]
        for left, right in ways[: 2 if missing.any() else 1]:
            at_end = (gain(left + own) + gain(right)).sum(1)
            corners = (
                gain(left, a, b) + gain(right, 1 - a, 1 - b) for a, b in product((0, 1), repeat=2)
            )
            allowed = (
                may(left + own) & may(right),
                surely(left + own) & surely(right),
                may(left + own) & may(right + own),
            )
            gains = at_end, at_end, np.max([*corners], 0).sum(1)
            found = np.maximum(found, np.where(np.array(allowed) & is_known, gains, -math.inf))
        return found[0], found[1], found[2]


def _span(rows: CountedRows) -> tuple[float, float]:
    """The least numeric target, and how far the rest reach above it."""
    if rows.table.classes is not None:
        return 0.0, 1.0
    low, high = (Fraction(y, rows.table.target_scale) for y in (min(rows.counts), max(rows.counts)))
    if max(-low, high) > 1e300:
        raise LimitError("a scan takes numeric targets up to 1e300")
    return float(low), max(float(high) - float(low), 1e-300)


def _with_u(level: Level, spans: Sequence[tuple[float, float]]) -> Query:
    """With each row's `u`: its number, moved into [0, 1], or else the place of its class."""
    query, target = level.query, level.scan.sketch.target
    if level.nodes[0].table.classes is not None:
        return query.let(u="y")
    y = "y" if target.levels is None else query.at([*map(float, target.levels)], "y")
    low, reach = (query.at(each, "s") for each in zip(*spans, strict=True))
    return query.let(u=f"({y} - {low}) / {reach}")


def _divided(
    level: Level, query: Query, live: Sequence[tuple[Any, float, float, int]]
) -> tuple[Query, int, list[Floats]]:
    """One pass, which cuts each slot in equal parts: the query, how many, and each slot's bins."""
    classes = (
        level.scan.sketch.target.distinct if level.nodes[0].table.classes is not None else None
    )
    n_sums, share = 1 if classes is None else len(classes), max(BUDGET // len(live), 4)
    size = min(max(share // n_sums, 4), 256)
    # A slot of few rows is cut at each value. So is one too narrow for doubles to divide.
    few = max(share * 8 // max(n_sums, 8), 4)
    widths = [
        (high - low if high - low < math.inf else 1e308)
        / size
        * (n > few or n == len(level.nodes[i]) > MAX_BY_VALUE)
        for (i, _), low, high, n in live
    ]
    low, width = (query.at(each, "slot") for each in ([x[1] for x in live], widths))
    part = f"floor(greatest(least((x - {low}) / nullif(width, 0), {size - 1}), 0))"
    query = query.let(width=width).let(
        part=f"CASE WHEN x IS NOT NULL AND width > 0 THEN {part} END"
    )
    sums = {"low": "min(x)", "high": "max(x)", "n": "count(*)", "weight": "sum(w)"}
    if classes is None:
        sums |= {"least_u": "min(u)", "most_u": "max(u)", "total": "sum(w * u)"}
    keys = "slot", "part", "exactly", *(() if classes is None else ["u"])
    found = level.scan.fetch(query.let(exactly="CASE WHEN width = 0 THEN x END"), *keys, **sums)
    found = found.filter(found["slot"].is_valid())
    got = {name: found[name].to_numpy().astype(np.float64) for name in (*keys, *sums)}
    place = np.nan_to_num(np.fmin(got["part"], got["exactly"]), nan=math.inf)
    order = np.lexsort([place, got["slot"]])
    got, place = {name: x[order] for name, x in got.items()}, place[order]
    is_new = np.append(True, (np.diff(got["slot"]) != 0) | (place[1:] != place[:-1]))
    starts, owners = np.flatnonzero(is_new), np.cumsum(is_new) - 1
    bins = np.zeros((len(starts), SUMS + n_sums))
    bins[:, LOW], bins[:, HIGH] = (
        np.fmin.reduceat(got["low"], starts),
        np.fmax.reduceat(got["high"], starts),
    )
    bins[:, NUMBER] = (got["slot"] * size + got["part"])[starts]
    bins[:, ROWS], bins[:, WEIGHT] = (np.add.reduceat(got[x], starts) for x in ("n", "weight"))
    if classes is None:
        bins[:, LEAST], bins[:, MOST], bins[:, SUMS] = got["least_u"], got["most_u"], got["total"]
    else:
        bins[:, MOST] = 1
        bins[owners, SUMS + np.searchsorted(classes, got["u"])] = got["weight"]
    return query, size, np.split(bins, np.searchsorted(got["slot"][starts], range(1, len(live))))
