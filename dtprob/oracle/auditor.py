"""`audit`: replay the rows, check the records, judge the growth, and then the pruning."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve

from dtprob.data import Dataset
from dtprob.data.arrays import one_column
from dtprob.errors import DataError, unknown
from dtprob.oracle.adapters import adapt
from dtprob.oracle.best_first import best_first_and_pruned, best_first_rulings
from dtprob.oracle.binary import BinaryJudge
from dtprob.oracle.claims import check_predictions, check_records
from dtprob.oracle.fitted import Fitted, Options
from dtprob.oracle.judge import Judge
from dtprob.oracle.multiway import MultiwayJudge
from dtprob.oracle.profiles import CART, Profile, as_profile
from dtprob.oracle.provenance import check_provenance
from dtprob.oracle.pruning import pruned_rulings
from dtprob.oracle.regrowth import regrown_rulings
from dtprob.oracle.replay import Replay
from dtprob.oracle.report import Report
from dtprob.oracle.rulings import OPTIMAL, FaultKind, Ruling, Verdict, fault, unsupported, worse
from dtprob.oracle.table import Table, read, with_binary_targets
from dtprob.oracle.whole_tree import whole_tree_rulings

ENGINES = ("auto", "plain", "compiled")

LARGE = 300_000
"""From this many cells, summed over the nodes, the compiled screen repays loading Numba."""

Progress: TypeAlias = Callable[[float], object]


def audit(
    model: Any,
    X: Any,
    y: Any = None,
    weights: Any = None,
    *,
    profile: Profile | str | None = None,
    strict: bool = False,
    engine: str = "auto",
    progress: Progress | None = None,
    check_data: bool = True,
) -> Report:
    """Judge every split, stop and leaf of a fitted tree on its training rows, exactly.

    `model` is a scikit-learn tree or forest, a dtprob tree, or a tree in the neutral format (a
    dict, its JSON text, or a path). `X` is a `Dataset`, or goes with `y` and `weights` as in
    `Dataset.from_arrays`. `profile` replaces the model's own, and `strict` counts conventions as
    faults. `engine` ("auto", "plain" or "compiled") never changes the report. `progress` is called
    with the part of the work that is done. A table that is plainly not the model's raises
    `WrongDataError`; with `check_data=False` each disagreement is a fault.

    >>> audit({"nodes": [{"prediction": "a"}]}, [[0], [1]], ["a", "b"]).faults[0].expected
    'x0 <= 0.5, with gain 0.5'
    """
    if engine not in ENGINES:
        raise unknown("engine", engine, ENGINES)
    data = _dataset(X, y, weights)
    members = adapt(model, data)
    rules = as_profile(profile) if profile is not None else members[0].profile or CART
    notes: list[str] = []
    all_rulings, replays = [], []
    for k, fitted in enumerate(members):
        options = settled_options(fitted, rules, data)
        table = read(data, fitted, rules, str(options.criterion))
        fitted = evolve(fitted, unsupported=fitted.unsupported or _unaccepted(table))
        judge, replay = judge_for(table, options, fitted), Replay.of(table, fitted.nodes)

        def tell(done: float, k: int = k) -> None:
            if progress:
                progress((k + done) / len(members))

        rulings = _audit_tree(judge, replay, engine, tell, check_data)
        if strict:
            rulings = [
                evolve(r, verdict=Verdict.FAULT) if r.verdict is Verdict.CONVENTION else r
                for r in rulings
            ]
        all_rulings.append(tuple(rulings))
        replays.append(replay)
        notes += _notes(judge)
        tell(1)
    return Report(rules, tuple(dict.fromkeys(notes)), tuple(all_rulings), tuple(replays))


def _dataset(X: Any, y: Any, weights: Any) -> Dataset:
    if not isinstance(X, Dataset):
        if y is None:
            raise DataError("audit needs the training targets: pass X and y, or a Dataset")
        return Dataset.from_arrays(X, y, _row_weights(weights, y))
    if y is not None or weights is not None:
        raise DataError("a Dataset already has its target and weights, so pass neither")
    return X


def _row_weights(weights: Any, y: Any) -> Any:
    """As `sample_weight`, scikit-learn also takes one number for all rows, or a boolean mask."""
    if weights is None:
        return None
    if isinstance(weights, (Number, np.bool_)):
        weights = [weights] * len(one_column(y, "y").cells)
    cells = one_column(weights, "weights").cells
    if all(isinstance(w, (bool, np.bool_)) for w in cells):
        return np.array(cells, float)
    return weights


def settled_options(fitted: Fitted, profile: Profile, data: Dataset) -> Options:
    """The model's options over the profile's defaults, with a criterion if neither has one."""
    options = evolve(profile.defaults, **fitted.options)
    if options.criterion is None:
        # A leaf that predicts a number which is no row's target can only be a mean.
        labels = set(data.y) if data.has_classes else set()
        means = any(
            isinstance(n.prediction, float) and n.prediction not in labels for n in fitted.nodes
        )
        classes = fitted.classes is not None or (bool(labels) and not means)
        options = evolve(options, criterion="gini" if classes else "squared_error")
    usable = ("entropy", "gain_ratio") if profile.family in ("id3", "c45") else None
    if profile.greedy and options.criterion not in (usable or {options.criterion} - {"gain_ratio"}):
        raise DataError(f"the profile {profile.name!r} cannot judge by {options.criterion}")
    return options


def _unaccepted(table: Table) -> str | None:
    """The input, if any, for which the profile does not know the library's rules."""
    accepts = table.profile.accepts
    present = {
        "missing values": not accepts.missing and any(c.has_missing for c in table.columns),
        "weights": not accepts.weights and (table.weights != table.scale).any(),
        "weights of 0": not accepts.zero_weights and not table.weights.all(),
    }
    odd = next((name for name, found in present.items() if found), None)
    return odd and f"the profile {table.profile.name!r} has no rules for {odd}"


def judge_for(table: Table, options: Options, fitted: Fitted) -> Judge:
    """The judge for the profile's family of splits."""
    family = BinaryJudge if table.profile.family == "cart" else MultiwayJudge
    return family(table, options, fitted)


def _audit_tree(
    judge: Judge, replay: Replay, engine: str, progress: Progress, check_data: bool
) -> list[Ruling]:
    records = [check_records(judge, *pair) for pair in zip(replay.nodes, replay.rows, strict=True)]
    if why := judge.fitted.unsupported:
        # Whatever changes the splits may change the records too.
        records = [unsupported(why) if ruling.is_fault else ruling for ruling in records]
    screened = 0.0
    if isinstance(judge, BinaryJudge) and _worth_screening(judge, replay, engine):
        from dtprob.oracle.screen import screen

        judge.screen = screen(judge, replay, lambda done: progress(done / 2))
        screened = 0.5 if judge.screen else 0.0
    if check_data:
        check_provenance(judge, replay, records)
    rulings = _growth(judge, replay, lambda done: progress(screened + done * (1 - screened)))
    rulings = _with_second_reading(judge, replay, rulings)
    rulings = list(map(worse, rulings, records))
    for leaf, ruling in check_predictions(judge, replay).items():
        rulings[leaf] = worse(rulings[leaf], ruling)
    for seen in judge.fitted.discrepancies:
        ruling = fault(seen.kind, seen.found, seen.expected, None)
        rulings[seen.node] = worse(rulings[seen.node], ruling)
    return rulings


def _worth_screening(judge: Judge, replay: Replay, engine: str) -> bool:
    if engine != "auto":
        return engine == "compiled"
    return sum(map(len, replay.rows)) * len(judge.table.columns) >= LARGE


def _growth(
    judge: Judge, replay: Replay, progress: Progress, only: Collection[int] | None = None
) -> list[Ruling]:
    """The rulings on splits, stops and pruning, of all nodes or `only` some."""
    options, profile, judged = judge.options, judge.profile, not judge.fitted.unsupported
    if judged and not profile.greedy:
        return whole_tree_rulings(judge, replay)
    if judged and (profile.collapse or options.confidence):
        return regrown_rulings(judge, replay, progress)
    rulings = [OPTIMAL] * len(replay.nodes)
    if options.max_leaves or options.alpha is not None:
        only = None
    work, done = sum(map(len, replay.rows)), 0
    for i in replay.order if only is None else only:
        rulings[i] = judge.node(replay, i)
        progress((done := done + len(replay.rows[i])) / work)
    if options.pruned_otherwise:
        blind = unsupported("the tree was pruned in a way that the training rows cannot show")
        return [blind if r.is_fault and r.kind is FaultKind.EARLY_STOP else r for r in rulings]
    if not judged or options.alpha is None:
        limited = judged and options.max_leaves
        return best_first_rulings(judge, replay, rulings) if limited else rulings
    pruned = pruned_rulings(judge, replay, rulings)
    return best_first_and_pruned(judge, replay, rulings, pruned) if options.max_leaves else pruned


def _with_second_reading(judge: Judge, replay: Replay, rulings: list[Ruling]) -> list[Ruling]:
    """A library is handed doubles, not the decimals that they stand for. Either reading may do."""
    sure = FaultKind.EMPTY_BRANCH, FaultKind.WRONG_COUNT
    doubted = [i for i, r in enumerate(rulings) if r.is_fault and r.kind not in sure]
    if not doubted or (table := with_binary_targets(judge.table)) is None:
        return rulings
    again = judge_for(table, judge.options, judge.fitted)
    second = _growth(again, Replay.of(table, replay.nodes), lambda _: None, doubted)
    rulings = list(rulings)
    for i in doubted:
        if second[i].verdict not in (Verdict.FAULT, Verdict.UNSUPPORTED):
            rulings[i] = evolve(rulings[i], verdict=Verdict.CONVENTION, reason="precision")
    return rulings


def _notes(judge: Judge) -> Iterator[str]:
    fitted, versions = judge.fitted, judge.profile.versions
    if not (fitted.options.get("criterion") or judge.profile.defaults.criterion):
        yield f"the model names no criterion, so it was judged by {judge.criterion}"
    if isinstance(judge, BinaryJudge) and judge.draws:
        yield "max_features is set, so each threshold was judged only within its own feature"
    if any(node.question and node.question.surrogates for node in fitted.nodes):
        yield "surrogate splits were followed, but their choice was not judged"
    if fitted.library and versions and fitted.library.split()[-1] not in versions:
        yield f"the profile was checked against {', '.join(versions)}, not {fitted.library!r}"
