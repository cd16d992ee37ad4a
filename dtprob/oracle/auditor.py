"""`audit`: replay the rows, check the records, judge the growth, and then the pruning."""

from collections.abc import Iterator
from numbers import Number
from typing import Any

import numpy as np
from attrs import evolve

from dtprob.data import Dataset
from dtprob.data.arrays import one_column
from dtprob.engine.choice import ENGINES, suits_audit
from dtprob.errors import DataError, checked_name
from dtprob.oracle.adapters import adapt, load
from dtprob.oracle.check.binary import BinaryJudge
from dtprob.oracle.check.growth import check_growth, judge_for
from dtprob.oracle.check.judge import Judge
from dtprob.oracle.check.records import check_predictions, check_records
from dtprob.oracle.check.replay import Replay
from dtprob.oracle.check.rulings import Fact, Ruling, fault, unsupported, worse
from dtprob.oracle.check.screen import Screen
from dtprob.oracle.fitted import Fitted
from dtprob.oracle.profiles import CART, Profile, as_profile
from dtprob.oracle.provenance import check_provenance
from dtprob.oracle.reports.report import Report
from dtprob.oracle.verdicts import Verdict
from dtprob.spec.criteria import Criterion
from dtprob.spec.learner import Progress


def audit(
    model: Any,
    X: Any,
    y: Any = None,
    weights: Any = None,
    *,
    profile: Profile | str | None = None,
    criterion: str | Criterion | None = None,
    strict: bool = False,
    engine: str = "auto",
    progress: Progress | None = None,
    check_data: bool = True,
) -> Report:
    """Judge every split, stop and leaf of a fitted tree on its training rows, exactly.

    `model` is a scikit-learn tree or forest, a dtprob tree, or a tree in the neutral format (a
    dict, its JSON text, or a path). `X` is a `Dataset`, or goes with `y` and `weights` as in
    `Dataset.from_arrays`. `profile` and `criterion` replace the model's own, and `strict` counts
    conventions as faults. `engine` ("auto", "plain" or "compiled") never changes the report.
    `progress` is called with the part of the work that is done. A table that is plainly not the
    model's raises `WrongDataError`; with `check_data=False` each disagreement is a fault.

    >>> audit({"nodes": [{"prediction": "a"}]}, [[0], [1]], ["a", "b"]).faults[0].expected
    'x0 <= 0.5, with gain 0.5'
    """
    checked_name("engine", engine, ENGINES)
    members, data, rules = under_audit(model, X, y, weights, profile)
    notes: list[str] = []
    all_rulings, replays = [], []
    for k, fitted in enumerate(members):
        if criterion is not None:
            fitted = evolve(fitted, options={**fitted.options, "criterion": criterion})
        judge = judge_for(data, fitted, rules)
        replay = Replay.of(judge.table, fitted.nodes)

        def tell(done: float, k: int = k) -> None:
            if progress:
                progress((k + done) / len(members))

        rulings = _rulings(judge, replay, engine, tell, check_data)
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


def under_audit(
    model: Any, X: Any, y: Any, weights: Any, profile: Profile | str | None
) -> tuple[list[Fitted], Dataset, Profile]:
    """The trees, the table and the rules that the arguments of `audit` stand for."""
    data, model = _dataset(X, y, weights), load(model)
    if hasattr(model, "as_trained"):
        data = model.as_trained(data)
    members = adapt(model, data)
    return members, data, as_profile(profile) if profile is not None else members[0].profile or CART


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


def _rulings(
    judge: Judge, replay: Replay, engine: str, progress: Progress, check_data: bool
) -> list[Ruling]:
    """For each node, the gravest of the rulings on its records, its growth and its predictions."""
    records = [check_records(judge, *pair) for pair in zip(replay.nodes, replay.rows, strict=True)]
    if why := judge.unjudged:
        # Whatever changes the splits may change the records too.
        records = [unsupported(why) if ruling.is_fault else ruling for ruling in records]
    screened, n_cells = 0.0, sum(map(len, replay.rows)) * len(judge.table.columns)
    if isinstance(judge, BinaryJudge) and suits_audit(engine, n_cells):
        judge.screen = Screen.of(judge, replay, bool(judge.draws), lambda done: progress(done / 2))
        screened = 0.5 if judge.screen else 0.0
    if check_data:
        check_provenance(judge, replay, records)
    growth = check_growth(judge, replay, lambda done: progress(screened + done * (1 - screened)))
    rulings = list(map(worse, growth, records))
    for leaf, ruling in check_predictions(judge, replay).items():
        rulings[leaf] = worse(rulings[leaf], ruling)
    for seen in judge.fitted.discrepancies:
        ruling = fault(seen.kind, Fact("said", seen.found), Fact("said", seen.expected), None)
        rulings[seen.node] = worse(rulings[seen.node], ruling)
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
