"""`audit`: read the model and its table, check each tree, and make the report."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from attrs import evolve

from dtprob.data import Dataset
from dtprob.engine.choice import ENGINES, suits_audit
from dtprob.errors import DataError, checked_name
from dtprob.oracle.adapters import unwrapped
from dtprob.oracle.adapters.scans import on_scan
from dtprob.oracle.boosting.readers import read_ensemble
from dtprob.oracle.boosting.rounds import audit_rounds
from dtprob.oracle.check.clearance import Clearance
from dtprob.oracle.check.growth import judge_for
from dtprob.oracle.check.judge import Judge
from dtprob.oracle.check.scanned import scanned_judges
from dtprob.oracle.check.tree import TreeCheck
from dtprob.oracle.check.trust import notes_on
from dtprob.oracle.fitted import Fitted
from dtprob.oracle.inputs import boosted_table, chosen_trees, under_audit
from dtprob.oracle.options import checked_options, read_object
from dtprob.oracle.profiles import Profile
from dtprob.oracle.provenance import doubt, vouches
from dtprob.oracle.reports.report import Report, known_findings
from dtprob.oracle.reports.wording import in_words
from dtprob.oracle.verdicts import DoubtfulDataError
from dtprob.scanning.table import Scan
from dtprob.spec.criteria import Criterion
from dtprob.spec.learner import Progress

MAX_WITNESSES = 3
"""How many trees of an ensemble are asked whether the table is theirs."""


def audit(
    model: Any,
    X: Any,
    y: Any = None,
    weights: Any = None,
    *,
    profile: Profile | str | Mapping[str, Any] | os.PathLike[str] | None = None,
    criterion: str | Criterion | None = None,
    options: Mapping[str, Any] | str | os.PathLike[str] | None = None,
    trees: Iterable[int] | None = None,
    known: Any = None,
    strict: bool = False,
    engine: str = "auto",
    progress: Progress | None = None,
    check_data: bool = True,
) -> Report:
    """Judge every split, stop and record of a fitted model on its training rows, exactly.

    `model` is a library's estimator or booster, a dtprob tree, or a saved model: a dict, its text,
    or a path. `X` is a `Dataset` or a `Scan`, or goes with `y` and `weights` as in
    `Dataset.from_arrays`.

    `profile`, `criterion` and `options` replace the model's own. A boosted model's `options` are
    its library's parameters, which a saved XGBoost model needs. `trees` picks some trees of an
    ensemble by number. `known` is a saved report, whose faults do not spoil `ok`. `strict` counts
    conventions as faults. `engine` ("auto", "plain" or "compiled") never changes the report.
    `progress` is called with the part of the work that is done. Where most of the model's records
    disagree with the table, `WrongDataError` is raised; `check_data=False` lists them as faults.

    >>> audit({"nodes": [{"prediction": "a"}]}, [[0], [1]], ["a", "b"]).faults[0].expected
    'x0 <= 0.5, with gain 0.5'
    """
    checked_name("engine", engine, ENGINES)
    baseline = None if known is None else known_findings(known)
    settings = None if options is None else read_object(options, "options")
    progress = progress or (lambda _: None)
    scan = None
    if isinstance(X, Scan) and y is None and weights is None:
        model, X, scan = on_scan(model, X, not X.is_small and bool(read_ensemble(model)))
    model, X, trusted = unwrapped(model, X, y)
    if boosted := read_ensemble(model):
        if profile is not None or criterion is not None:
            raise DataError("a boosted model has its library's profile and criterion; give neither")
        data = boosted_table(boosted, X, y, weights)
        chosen, rest = chosen_trees(trees, len(boosted.trees))
        report = audit_rounds(boosted, data, settings, chosen, engine, progress, check_data)
        trusted += rest
    else:
        members, data, rules = under_audit(model, X, y, weights, profile)
        stated = checked_options(settings or {}) | ({"criterion": criterion} if criterion else {})
        if "criterion" in stated and members[0].outputs:
            raise DataError("a model of several targets is judged only by its own criterion")
        members = [_restated(fitted, stated) for fitted in members]
        report = _report(members, data, rules, trees, engine, progress, check_data, scan)
    return evolve(report, trusted=(*trusted, *report.trusted)).against(baseline, strict)


def _restated(fitted: Fitted, stated: Mapping[str, Any]) -> Fitted:
    """The tree with the caller's options in place of its own."""
    own = fitted.options.get("criterion")
    is_replaced = own and str(stated.get("criterion", own)) != str(own)
    if is_replaced and any(node.impurity is not None for node in fitted.nodes):
        nodes = [evolve(node, impurity=None) for node in fitted.nodes]
        trusted = *fitted.trusted, f"the recorded impurities, which are by {own}"
        fitted = evolve(fitted, nodes=nodes, trusted=trusted)
    return evolve(fitted, options={**fitted.options, **stated})


def _report(
    members: Sequence[Fitted],
    data: Dataset,
    profile: Profile,
    trees: Iterable[int] | None,
    engine: str,
    progress: Progress,
    check_data: bool,
    scan: Scan | None,
) -> Report:
    def judges(numbers: Iterable[int], tell: Progress) -> Iterator[Judge]:
        if scan is None:
            return (judge_for(data, members[k], profile) for k in numbers)
        return scanned_judges(scan, data, profile, ((k, members[k]) for k in numbers), tell)

    chosen, trusted = chosen_trees(trees, len(members))
    trusted += ["what is judged with the first tree: the size, draws and vote"] * (0 not in chosen)
    notes: list[str] = []
    rulings, replays = {}, {}
    n_levels = sum(len(members[k].nodes).bit_length() - 1 for k in chosen)  # at the least
    n_cells = len(data) * len(data.features) * n_levels
    is_compiled = scan is None and suits_audit(engine, n_cells)
    engine = "compiled" if is_compiled else engine if scan is None else "plain"
    judging = progress if scan is None else lambda _: None  # a scan's time goes in counting
    for done, (k, judge) in enumerate(zip(chosen, judges(chosen, progress), strict=True)):
        tell = partial(_tell, judging, done, len(chosen))
        tree = TreeCheck(judge, Clearance.of(judge, tell) if is_compiled else None)
        if check_data and (why := doubt(judge, tree.replay, tree.records)):
            others = [j for j in range(len(members))[:MAX_WITNESSES] if j != k]
            own = [tree] if k < MAX_WITNESSES else []
            witnesses = chain(own, map(TreeCheck, judges(others, lambda _: None)))
            if check_data := not any(vouches(each.replay, each.records) for each in witnesses):
                raise DoubtfulDataError(why)
        found = tree.rulings(engine, tell)
        rulings[k], replays[k] = tuple(found), tree.replay
        trusted += [str(in_words(judge.table, fact)) for fact in tree.trusted(data, found)]
        notes += notes_on(judge)
        tell(1)
    progress(1)
    return Report(profile, (*dict.fromkeys(notes),), (*dict.fromkeys(trusted),), rulings, replays)


def _tell(progress: Progress, done: int, n_trees: int, part: float) -> None:
    progress((done + part) / n_trees)
