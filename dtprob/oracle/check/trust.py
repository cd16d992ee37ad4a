"""What a report admits: all that could be wrong without changing any ruling."""

from collections.abc import Iterator, Sequence

from dtprob.data import Dataset
from dtprob.exact import rational
from dtprob.oracle.check.judge import Judge
from dtprob.oracle.check.replay import Replay
from dtprob.oracle.check.rulings import Fact, Ruling
from dtprob.oracle.check.surrogates import SurrogateJudge
from dtprob.oracle.verdicts import FaultKind, Verdict


def taken_on_trust(
    judge: Judge, replay: Replay, data: Dataset, rulings: Sequence[Ruling]
) -> list[Fact]:
    """What the model says that the table cannot bear out, and what its profile has no rule for."""
    table, profile, options, fitted = judge.table, judge.profile, judge.options, judge.fitted
    asked = [q for i in replay.order if (q := replay.nodes[i].question)]
    is_stated, has_surrogates = not fitted.derived, isinstance(judge, SurrogateJudge)
    unused = ", ".join(name for name in data.names if name not in table.columns)
    own = ", ".join([*fitted.columns, *["the target"] * (fitted.target is not None)])
    weights = fitted.weights if is_stated else None
    unbinned = (q for q in asked if table.column(q.feature).name not in table.candidates)
    is_placed = profile.thresholds != "any" or profile.observed_thresholds
    is_sided = profile.unseen_missing != "any" or profile.missing != "both_sides"
    holds = {Fact("said", what): True for what in fitted.trusted} | {
        Fact("own_weights"): weights is not None and list(map(rational, weights)) != data.weights,
        Fact("own_features", unused): is_stated and unused,
        Fact("own_columns", own): own,
        Fact("own_rows"): fitted.left_out,
        Fact("own_unlabelled"): fitted.unlabelled,
        Fact("own_candidates"): table.candidates,
        Fact("no_predictions"): fitted.predictions is None
        and (is_stated or profile.spark_growth or not table.has_rows),
        Fact("random_thresholds"): options.random_thresholds,
        Fact("any_threshold"): not (is_placed or options.random_thresholds)
        and any(q.threshold is not None for q in unbinned),
        Fact("any_side"): not is_sided and any(isinstance(q.missing, int) for q in asked),
        Fact("drawn_features"): 0 < (options.max_features or 0) < len(table.columns),
        Fact("random_pruned"): options.random_thresholds and options.alpha,
        Fact("any_surrogates"): has_surrogates and options.surrogates is None,
        Fact("staying_rows"): has_surrogates
        and sum(len(replay.rows[i]) for i in replay.leaves) < len(table.root),
        Fact("surrogates"): not has_surrogates and any(q.surrogates for q in asked),
        Fact("blurred_impurities"): any(
            r.verdict is Verdict.ROUNDING and r.kind is FaultKind.WRONG_IMPURITY for r in rulings
        ),
    }
    return [fact for fact, is_so in holds.items() if is_so]


def notes_on(judge: Judge) -> Iterator[str]:
    """Remarks on how the model was read."""
    fitted, versions = judge.fitted, judge.profile.versions
    if not (fitted.options.get("criterion") or judge.profile.defaults.criterion):
        yield f"the model names no criterion, so it was judged by {judge.criterion}"
    own = fitted.library and f"{fitted.library.strip().rpartition(' ')[2]}."
    if own and versions and not own.startswith(tuple(f"{version}." for version in versions)):
        yield f"the profile was checked against {', '.join(versions)}, not {fitted.library!r}"
