"""The thresholds among which Spark chose. A model does not record them."""

import math
from collections.abc import Mapping, Sequence, Set
from itertools import pairwise
from typing import Any

import numpy as np

from dtprob.data import Dataset
from dtprob.data.column import Keys
from dtprob.oracle.adapters.spark_draws import scala_object
from dtprob.oracle.check.table import doubles
from dtprob.scanning.query import reading, rows_of
from dtprob.scanning.table import Scan

OTHER_SAMPLES = 4
"""How many samples of other seeds are tried, to see whether a model tells its own from them."""

SURELY_SAMPLED = 30
"""A value is taken to be in Spark's sample, if so many of its rows are expected there."""


def known_thresholds(
    java: Any, used: Mapping[int, Set[float]], data: Dataset, scan: Scan | None
) -> tuple[dict[int, list[float]], bool]:
    """Spark's thresholds for some features of `used`, and whether they are surely all of them.

    Of a large `scan`, `data` is the sketch.
    """
    columns = {j: data.features[j] for j in used}
    plain = [
        j
        for j, c in columns.items()
        if not (c.has_missing or isinstance((c.levels or [0])[-1], str))
    ]
    weights = doubles(data.weight_column) if data.weight_column else np.ones(len(data))
    fraction = max(java.getMaxBins() ** 2, 10_000) / len(scan or data)
    found, is_sure = dict[int, Any](), True
    for j in plain if fraction >= 1 and (scan is None or scan.is_small) else ():
        own = thresholds(doubles(columns[j]), weights, java.getMaxBins())
        # Rounding can leave weight over for a zero that no row has.
        if own is not None and (used[j] <= {*own} or _add_exactly(weights)):
            found[j] = own
    if len(found) < len(plain) and scan is not None and scan.query.is_spark:
        asked = _sampled(java, {j: used[j] for j in plain}, scan, fraction)
        found, is_sure = asked or (found, False)
    return {j: sorted(each) for j, each in found.items()}, is_sure and len(found) == len(used)


def thresholds(values: Keys, weights: Keys, max_bins: int) -> list[float] | None:
    """Spark's thresholds for a feature that it did not sample. None if rounding decides them.

    With few values, they are all the midpoints. Else the k-th is the first at which the weight so
    far is nearer to k equal shares than it will be after the next value.

    >>> thresholds(np.arange(9.0), np.ones(9), 3)
    [2.5, 5.5]
    """
    seen = (values != 0) | (weights > 0)  # Spark knows of zeros only by the weight that is left
    distinct, places = np.unique(values[seen], return_inverse=True)
    below = np.cumsum(np.bincount(places, weights[seen])).tolist()
    n_bins, is_exact = min(max_bins, len(values)), _add_exactly(weights)
    found, share = [], below[-1] / n_bins
    due = share
    for (low, high), (own, following) in zip(
        pairwise(distinct.tolist()), pairwise(below), strict=True
    ):
        lead = abs(following - due) - abs(own - due)
        if len(distinct) > n_bins and not is_exact and abs(lead) < below[-1] * 1e-9:
            return None
        if len(distinct) <= n_bins or lead > 0:
            # A midpoint that rounds up to the higher value parts nothing. Spark meant to cut there.
            found += [middle] if (middle := (low + high) / 2) < high else [low, middle]
            due += share
    return found


def _add_exactly(weights: Keys) -> bool:
    return bool(weights.sum() < 2**33 and not (weights * 2**20 % 1).any())


def _sampled(
    java: Any, used: Mapping[int, Set[float]], scan: Scan, fraction: float
) -> tuple[dict[int, set[float]], bool] | None:
    """Spark is asked to sample the frame again, which gives the same if its partitions are.

    Only the model's own thresholds can show that they are. They do not if they also fit another
    seed's sample, which cuts the table otherwise.
    """
    from pyspark.ml.functions import array_to_vector
    from pyspark.ml.regression import DecisionTreeRegressor

    query = scan.query.select("h", "w", **{f"x{j}": _number(scan, j) for j in used})
    with reading():
        frame = query.let(x=f"array({', '.join(query.columns[2:])})").frame()
        # The hash keeps every column, as dropping one can change the order after a shuffle.
        frame = frame.selectExpr("x", "CAST(h AS DOUBLE) AS label", "coalesce(w, 0D) AS w")
        frame = frame.withColumn("features", array_to_vector(frame["x"]))
        reader: Any = DecisionTreeRegressor()._java_obj
        reader.setWeightCol("w")
        rows = scala_object("ml.util.DatasetUtils").extractInstances(reader, frame._jdf, None)
        strategy = scala_object("mllib.tree.configuration.Strategy").defaultStrategy("Regression")
        strategy.setMaxBins(java.getMaxBins())
        facts, forest = (
            scala_object(f"ml.tree.impl.{x}") for x in ("DecisionTreeMetadata", "RandomForest")
        )

        def sample(seed: int) -> dict[int, set[float]]:
            # The search changes its metadata, so each needs its own.
            found = forest.findSplits(rows, facts.buildMetadata(rows, strategy), seed)
            return {j: {x.threshold() for x in each} for j, each in zip(used, found, strict=True)}

        def fits(found: dict[int, set[float]]) -> bool:
            return all(used[j] <= found[j] for j in used)

        known = sample(seed := java.getSeed())
        if not (fits(known) or (fraction >= 1 and scan.scale == 1)):
            return None
        seeds = range(1, OTHER_SAMPLES + 1) if fraction < 1 else ()
        others = [*filter(fits, (sample(seed ^ k) for k in seeds))]
    ranges = {j: doubles(scan.sketch.features[j]) for j in used}
    is_sure = not any(
        ranges[j].min() <= t < ranges[j].max() for x in others for j in x for t in x[j] ^ known[j]
    )
    # Where the sample has a threshold and the double below it, that is a midpoint rounded up.
    near = {j: [x for t in sorted(each) for x in _around(t)] for j, each in known.items()}
    listed = {j: ", ".join(["NULL", *(f"{x!r}D" for x in each)]) for j, each in near.items()}
    query = query.let(**{f"x{j}": f"CASE WHEN x{j} IN ({listed[j]}) THEN x{j} END" for j in near})
    query = query.stacked(*(f"x{j}" for j in near)).let(h="CASE WHEN f = 0 THEN h END")
    sizes = {(f, x): n for f, x, n in rows_of(scan.fetch(query, "f", "x", n="count(*)"), *"fxn")}
    for f, each in enumerate(known.values()):
        for below, at, above in map(_around, [*each]):
            least = min(sizes.get((f, x), 0) for x in (below, at))
            if least and (fraction >= 1 or least * fraction >= SURELY_SAMPLED):
                each.update([below] * ((f, above) not in sizes))
    return known, is_sure


def _number(scan: Scan, j: int) -> str:
    key, levels = scan.key_names[j], scan.sketch.features[j].levels
    return key if levels is None else scan.query.at([*map(float, levels)], key)


def _around(x: float) -> Sequence[float]:
    return math.nextafter(x, -math.inf), x, math.nextafter(x, math.inf)
