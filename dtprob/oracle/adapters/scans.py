"""A model whose table is a scan."""

from typing import Any

import numpy as np
from attrs import evolve

from dtprob.data import Dataset
from dtprob.errors import DataError
from dtprob.oracle.adapters import adapt, is_sklearn
from dtprob.oracle.adapters.spark import from_spark, is_spark
from dtprob.scanning.table import Scan


def on_scan(model: Any, scan: Scan, is_boosted: bool) -> tuple[Any, Dataset, Scan | None]:
    """The model; and the rows if they are few, or else the sketch and the scan to count in."""
    if scan.is_small:
        data = scan.collect()
        return from_spark(model, data, scan)[0] if is_spark(model) else model, data, None
    if is_boosted or (is_sklearn(model) and not hasattr(model, "tree_")):
        raise DataError(
            "a large scanned table takes one tree or Spark's forest, not an ensemble or a wrapper"
        )
    if is_sklearn(model) and model.class_weight is not None:
        raise DataError("a scanned table does not take class_weight")
    data = scan.sketch
    if (w := data.weight_column) and scan.n_counted < len(scan):  # the last row only repeats others
        data = evolve(data, weight_column=evolve(w, keys=np.append(w.keys[:-1], 0)))
    if is_spark(model):
        trees, drawn = from_spark(model, data, scan)
        return trees, data, drawn
    trees = [evolve(tree, predictions=None, leaves=None) for tree in adapt(model, data)]
    if is_sklearn(model):  # its weights are the table's own
        trees = [evolve(trees[0], weights=None)]
    return trees, data, scan
