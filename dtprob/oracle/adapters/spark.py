"""Spark MLlib's decision trees and random forests."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from attrs import evolve

from dtprob.data import Column, Dataset, Kind
from dtprob.errors import DataError
from dtprob.exact import Rational, rational
from dtprob.oracle.adapters.spark_bins import known_thresholds
from dtprob.oracle.adapters.spark_draws import drawn, guessed_draws, with_draws
from dtprob.oracle.check.table import doubles
from dtprob.oracle.fitted import Claim, Fitted, Question
from dtprob.oracle.profiles import SPARK
from dtprob.oracle.verdicts import FaultKind, WrongDataError
from dtprob.scanning.query import reading
from dtprob.scanning.table import Scan
from dtprob.spec.table import distinct_values

_KINDS = "DecisionTreeClassificationModel", "DecisionTreeRegressionModel"
_FORESTS = "RandomForestClassificationModel", "RandomForestRegressionModel"
_CHOICES = FaultKind.EARLY_STOP, FaultKind.SUBOPTIMAL_SPLIT
_ADVICE = "scan the training DataFrame, and fit with an explicit seed"


def is_spark(model: Any) -> bool:
    """Whether this is any of PySpark's objects."""
    return type(model).__module__.startswith("pyspark.")


def from_spark(
    model: Any, data: Dataset, scan: Scan | None = None
) -> tuple[list[Fitted], Scan | None]:
    """Each tree, and any scan with the trees' draws. Of a large scan, `data` is the sketch."""
    from pyspark import __version__

    kind = type(model).__name__
    with reading("Spark's model"):
        is_tree = kind in _KINDS + _FORESTS and hasattr(model._java_obj, "numFeatures")
        n_features = is_tree and model.numFeatures
    if not is_tree:
        raise DataError(
            f"cannot audit a {kind}: give Spark's fitted decision tree or random forest, from a "
            "session that is not Spark Connect; of a PipelineModel, give stages[-1]"
        )
    if n_features != len(data.features):
        raise WrongDataError(
            f"it has {len(data.features)} features, but the model has {n_features}"
        )
    java, is_forest = model._java_obj, kind in _FORESTS
    n_classes = getattr(model, "numClasses", 0)
    members = [
        _nodes(tree.rootNode(), n_classes) for tree in (java.trees() if is_forest else [java])
    ]
    trees = [nodes for nodes, _ in members]
    arities = {j: k for _, each in members for j, k in each.items()}
    used = {j: set[float]() for j in range(len(data.features)) if j not in arities}
    for q in (node.question for nodes in trees for node in nodes):
        if q and q.threshold is not None:
            used[int(q.feature)].add(float(q.threshold))
    # Of a feature that it never tests, a model does not say whether it is categories.
    codes = {j: k for j in used if not used[j] and (k := _arity(data.features[j], scan))}
    arities |= {j: k for j, k in codes.items() if data.features[j].kind is Kind.CATEGORICAL}
    used = {j: each for j, each in used.items() if j not in arities}
    unsure = {j: k for j, k in codes.items() if j in used and 2 < k <= java.getMaxBins()}
    candidates, is_sure = known_thresholds(java, used, data, scan)
    n_bins, doubts = min(java.getMaxBins(), len(scan or data)), dict[FaultKind, str]()
    for j, k in unsure.items() if n_classes else ():
        why = f"{data.names[j]!r} may be categories; if so, name it in `categorical`"
        is_many = n_classes > 2 and 2 ** (k - 1) > n_bins
        doubts |= dict.fromkeys(_CHOICES[: 1 + is_many], why)
    if not is_sure:
        why = f"a better split may need a threshold that Spark lacked; {_ADVICE}"
        doubts |= dict.fromkeys(_CHOICES, why)
    merges = n_classes and (not model.hasParam("pruneTree") or java.getPruneTree())
    shell = Fitted(
        nodes=(),
        profile=evolve(SPARK, merged_leaves=bool(merges)),
        library=f"spark {__version__}",
        options={
            "criterion": java.getImpurity().replace("variance", "squared_error"),
            "max_depth": java.getMaxDepth(),
            "min_leaf": (least := java.getMinInstancesPerNode()) * (least > 1),
            "min_weight_fraction": rational(java.getMinWeightFractionPerNode()),
            "min_gain": rational(java.getMinInfoGain()),
            "max_features": _n_drawn(java, len(trees), n_classes) if is_forest else None,
        },
        categorical={data.names[j]: () for j in arities},
        classes=tuple(range(n_classes)) or None,
        candidates=dict(candidates.items()),
        derived=True,
        doubts=doubts,
        trusted=("how the forest combines its trees",) * is_forest,
    )
    if n_classes > 2 and any(2 ** (k - 1) > n_bins for k in arities.values()):
        shell = evolve(shell, unsupported="Spark tries only some partitions of so many categories")
    if data.weight_column and not doubles(data.weight_column).all():
        trees = [_without_rows(nodes) for nodes in trees]  # Spark counts them, the audit does not
        if least > 1:
            shell = evolve(shell, unsupported="minInstancesPerNode counts rows of weight 0")
    if not (is_forest and (java.getBootstrap() or java.getSubsamplingRate() < 1)):
        return [evolve(shell, nodes=nodes) for nodes in trees], scan
    return _with_bootstraps(java, [evolve(shell, nodes=nodes) for nodes in trees], data, scan)


def _with_bootstraps(
    java: Any, trees: Sequence[Fitted], data: Dataset, scan: Scan | None
) -> tuple[list[Fitted], Scan | None]:
    """Draws are taken for the forest's own if they give each root its weight."""

    def fit(totals: Any) -> bool:
        roots = [float(tree.nodes[0].weight or 0) for tree in trees]
        return np.allclose(np.array(totals, float), roots, rtol=1e-9, atol=0)

    def unknown(why: str) -> tuple[list[Fitted], Scan | None]:
        return [evolve(tree, unsupported=why) for tree in trees], scan

    if java.getMinInstancesPerNode() > 1 and data.weight_column:
        return unknown("minInstancesPerNode counts drawn rows, which have weights")
    n, is_in_spark = len(trees), scan is not None and scan.query.is_spark
    each: list[Any] = [None] * n
    totals: Sequence[Rational] = ()
    bagged = scan
    if scan is not None and not scan.is_small:
        if is_in_spark:
            bagged, totals = drawn(java, scan, n)
    else:
        weights = np.array(data.weights, float)
        tries = guessed_draws(java, len(data), n)
        if scan is not None and is_in_spark:
            rows = with_draws(java, scan.query, n).select("y", "draws").fetch().drop_null()
            tries = iter([np.array(rows["draws"].to_pylist())])
        if (draws := next((x for x in tries if fit(weights @ x)), None)) is not None:
            exact = np.array(data.weights, object)
            each = (draws.T.astype(object) * exact).tolist()
            totals = [*map(sum, each), exact.sum()]
    if not (totals and fit(totals[:-1])):
        return unknown(f"the rows that each tree drew are unknown; {_ADVICE}")
    fitted = []
    for tree, own, total in zip(trees, each, totals, strict=False):
        part = Fraction(tree.options["min_weight_fraction"] * totals[-1], total or 1)
        options = {**tree.options, "min_weight_fraction": part}
        profile = evolve(tree.profile or SPARK, limits_count_rows=False)
        nodes = _without_rows(tree.nodes)
        fitted.append(evolve(tree, nodes=nodes, weights=own, options=options, profile=profile))
    return fitted, bagged


def _arity(column: Column, scan: Scan | None) -> int:
    """How many categories a column has if it may be their codes 0, 1, 2, ..., or else 0."""
    values = distinct_values(column)
    if not (values and all(type(x) is int and x >= 0 for x in values)):
        return 0
    is_listed = scan is None or scan.is_small  # a sketch has only the extremes
    may_be = values[0] == 0 and (values[-1] == len(values) - 1 or not is_listed)
    return int(values[-1]) + 1 if may_be or column.kind is Kind.CATEGORICAL else 0


def _without_rows(nodes: Sequence[Claim]) -> tuple[Claim, ...]:
    return tuple(evolve(node, rows=None) for node in nodes)


def _nodes(root: Any, n_classes: int) -> tuple[tuple[Claim, ...], dict[int, int]]:
    """A tree's nodes, level by level, and the number of categories of each feature that has any."""
    queue, claims, arities = [root], [], {}
    for node in queue:
        stats = node.impurityStats()
        claim = Claim(
            prediction=node.prediction(),
            rows=stats.rawCount(),
            weight=stats.count(),
            counts=dict(enumerate(stats.stats())) if n_classes else None,
            impurity=node.impurity() if node.impurity() != -1 else None,
        )
        if node.numDescendants():
            split = node.split()
            if split.getClass().getSimpleName() == "ContinuousSplit":
                question = Question(split.featureIndex(), split.threshold())
            else:
                groups = tuple(split.leftCategories()), tuple(split.rightCategories())
                question = Question(split.featureIndex(), groups=groups)
                arities[split.featureIndex()] = split.numCategories()
            claim = evolve(claim, question=question, children=(len(queue), len(queue) + 1))
            queue += node.leftChild(), node.rightChild()
        claims.append(claim)
    return tuple(claims), arities


def _n_drawn(java: Any, n_trees: int, n_classes: int) -> int:
    way, n = java.getFeatureSubsetStrategy().lower(), java.numFeatures()
    way = way if way != "auto" else "all" if n_trees == 1 else "sqrt" if n_classes else "onethird"
    named = {"all": n, "sqrt": math.sqrt(n), "onethird": n / 3, "log2": math.log(n) / math.log(2)}
    wanted = named[way] if way in named else int(way) if way.isdigit() else float(way) * n
    return max(1, math.ceil(wanted))
