"""The thresholds among which Spark chose. A model does not record them."""

import math
from collections.abc import Mapping, Sequence, Set
from itertools import pairwise
from typing import Any

import numpy as np

from dtprob.data import Column, Dataset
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
    """For each feature of `used`, thresholds that Spark surely had; and whether it had no other.

    With a `scan`, `data` is its sketch.
    """
    columns = {j: data.features[j] for j in used}
    plain = {
        j: c
        for j, c in columns.items()
        if not (c.has_missing or isinstance((c.levels or [0])[-1], str))
    }
    weights = doubles(data.weight_column) if data.weight_column else np.ones(len(data))
    fraction = max(java.getMaxBins() ** 2, 10_000) / len(data if scan is None else scan)
    found, is_whole = dict[int, Any](), True
    if scan is not None and scan.query.is_spark and plain:
        found, is_whole = _sampled(java, plain, used, scan, fraction)
    elif scan is None and fraction >= 1:
        for j, column in plain.items():
            own = thresholds(doubles(column), weights, java.getMaxBins())
            # Rounding can leave weight over for a zero that no row has.
            if own is not None and (used[j] <= {*own} or _add_exactly(weights)):
                found[j] = own
    known = {j: sorted(found.get(j, used[j])) for j in used}
    return known, is_whole and len(found) == len(used)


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
    java: Any,
    columns: Mapping[int, Column],
    used: Mapping[int, Set[float]],
    scan: Scan,
    fraction: float,
) -> tuple[dict[int, set[float]], bool]:
    """Spark is asked to sample the frame again, which gives the same if its partitions are.

    Only the model's own thresholds can show that they are. So where they also fit a sample of
    another seed, just those that both samples give are known.
    """
    from pyspark.ml.functions import array_to_vector
    from pyspark.ml.regression import DecisionTreeRegressor

    query = scan.query.select("h", "w", **{f"x{j}": _number(scan, j) for j in columns})
    with reading():
        frame = query.let(x=f"array({', '.join(query.columns[2:])})").frame()
        frame = frame.selectExpr("x", "0D AS label", "coalesce(w, 0D) AS w")
        frame = frame.withColumn("features", array_to_vector(frame["x"]))
        reader: Any = DecisionTreeRegressor()._java_obj
        reader.setWeightCol("w")
        rows = scala_object("ml.util.DatasetUtils").extractInstances(reader, frame._jdf, None)
        strategy = scala_object("mllib.tree.configuration.Strategy").defaultStrategy("Regression")
        strategy.setMaxBins(java.getMaxBins())
        facts = scala_object("ml.tree.impl.DecisionTreeMetadata")

        def sample(seed: int) -> dict[int, set[float]] | None:
            found = forest.findSplits(rows, facts.buildMetadata(rows, strategy), seed)
            own = {j: {x.threshold() for x in xs} for j, xs in zip(columns, found, strict=True)}
            return own if all(used[j] <= own[j] for j in own) else None

        forest = scala_object("ml.tree.impl.RandomForest")
        if (own := sample(java.getSeed())) is None:
            return {}, False
        others = [*filter(None, map(sample, range(OTHER_SAMPLES if fraction < 1 else 0)))]
    known = {j: own[j].intersection(*(other[j] for other in others)) for j in own}
    is_whole = all(other == own for other in others)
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
    return known, is_whole


def _number(scan: Scan, j: int) -> str:
    key, levels = scan.key_names[j], scan.sketch.features[j].levels
    return key if levels is None else scan.query.at([*map(float, levels)], key)


def _around(x: float) -> Sequence[float]:
    return math.nextafter(x, -math.inf), x, math.nextafter(x, math.inf)
