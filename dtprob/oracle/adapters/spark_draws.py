"""How often each tree of Spark's forest drew each row. A model records only the seed."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from dtprob.exact import Rational, unscaled
from dtprob.scanning.columns import CHECKSUM, checked
from dtprob.scanning.query import Query, reading, rows_of
from dtprob.scanning.sums import WEIGHT
from dtprob.scanning.table import Scan

MAX_PARTITIONS = 64
"""To find a forest's bootstraps, rows in memory are tried as up to this many equal partitions."""


def _jvm() -> Any:
    from pyspark import SparkContext

    return SparkContext._jvm


def _class(name: str) -> Any:
    return getattr(_jvm(), f"org.apache.spark.{name}")


def scala_object(name: str) -> Any:
    """One of Spark's singletons, by its name within Spark."""
    return getattr(_class(f"{name}$"), "MODULE$")


def guessed_draws(java: Any, n_rows: int, n_trees: int) -> Iterator[Any]:
    """The draws of each row by each tree, for each way in which the rows may have been divided."""
    maths = _jvm().org.apache.commons.math3
    poisson = maths.distribution.PoissonDistribution(java.getSubsamplingRate())
    for k in range(1, MAX_PARTITIONS + 1) if java.getBootstrap() else ():
        draws: list[int] = []
        for j, size in enumerate(np.diff([n_rows * j // k for j in range(k + 1)]).tolist()):
            poisson.reseedRandomGenerator(java.getSeed() + j + 1)
            if size:
                draws += json.loads(
                    _jvm().java.util.Arrays.toString(poisson.sample(size * n_trees))
                )
        yield np.reshape(draws, (n_rows, n_trees))


def with_draws(java: Any, query: Query, n_trees: int) -> Query:
    """With a list of `draws` in each row. Spark's own sampler makes them anew in each pass."""
    encoders, bag = "sql.catalyst.encoders.AgnosticEncoders$", "ml.tree.impl.BaggedPoint"
    with reading():
        frame, sampler, none = query.frame(), scala_object(bag), _jvm().scala.Option.empty()
        how = java.getSubsamplingRate(), n_trees, java.getBootstrap()
        unweighted = getattr(sampler, "convertToBaggedRDD$default$5")()
        points = sampler.convertToBaggedRDD(frame._jdf.rdd(), *how, unweighted, java.getSeed())
        whole, double = (scala_object(f"{encoders}Primitive{x}Encoder") for x in ("Int", "Double"))
        parts = {
            "datum": _class("sql.catalyst.encoders.RowEncoder").encoderFor(frame._jdf.schema()),
            "subsampleCounts": _class(f"{encoders}ArrayEncoder")(whole, False),
            "sampleWeight": double,
        }
        rest = False, _class("sql.types.Metadata").empty(), none, none
        fields = [_class(f"{encoders}EncoderField")(*part, *rest) for part in parts.items()]
        tag = _jvm().scala.reflect.ClassTag.apply(_class(bag)._java_lang_class)
        encoder = _class(f"{encoders}ProductEncoder")(tag, _jvm().PythonUtils.toSeq(fields), none)
        rows = frame.sparkSession._jsparkSession.createDataset(points, encoder).toDF()
        frame = type(frame)(rows, frame.sparkSession)
        frame = frame.selectExpr("datum.*", "subsampleCounts AS draws")
    return Query(frame, True, (*query.columns, "draws"))


def drawn(java: Any, scan: Scan, n_trees: int) -> tuple[Scan, Sequence[Rational]]:
    """The scan with its draws, which the checksum then covers; each tree's weight, and its own."""
    query = with_draws(java, scan.query, n_trees).let(new="CAST(hash(h, draws) AS BIGINT)")
    each = query.repeated(str(n_trees + 1))
    each = each.let(w_units="CASE WHEN s = 0 THEN w_units * coalesce(get(draws, nth), 1) END")
    found = each.fetch("nth", "w_unit", **WEIGHT, h=CHECKSUM, new=CHECKSUM.replace("h", "new"))
    checked(found, scan.checksum * (n_trees + 1))
    totals = [0] * (n_trees + 1)
    for k, unit, units in rows_of(found.drop_null(), "nth", "w_unit", "units"):
        totals[k] += int(units) * scan.units[unit]
    checksum = sum(map(int, found["new"].to_pylist())) // (n_trees + 1)
    scan = evolve(scan, query=query.let(h="new").without("new"), checksum=checksum)
    return scan, [unscaled(total, scan.scale) for total in totals]
