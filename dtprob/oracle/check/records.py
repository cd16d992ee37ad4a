"""Checking what a tree records and predicts against the rows that get there."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction

import numpy as np
from attrs import evolve

from dtprob.exact import Rational, rational
from dtprob.oracle.check.judge import Judge
from dtprob.oracle.check.replay import Replay
from dtprob.oracle.check.rulings import OPTIMAL, ROUNDED, Fact, Ruling, fault, harmless, worse
from dtprob.oracle.fitted import SHARE, STAY, Amount, Claim, Label
from dtprob.oracle.verdicts import FaultKind, WrongDataError
from dtprob.spec.monotone import UNBOUNDED
from dtprob.spec.rows import Rows

_SHARE_ERROR = Fraction(1, 2**100)  # more than rounding the shares of missing values can add up to
_SINGLE = Fraction(1, 2**23)  # one rounding to float32 of the targets, and one of the leaf


def _float_error(judge: Judge, rows: Rows) -> Rational:
    """The relative error of a sum or mean of these rows in doubles, or 0 for an exact library."""
    return Fraction(len(rows) + 4, 2**51) if judge.profile.tolerance else 0


def _leaf_error(judge: Judge, rows: Rows) -> Rational:
    """That, and what the library loses in holding targets and leaves."""
    profile = judge.profile
    return _float_error(judge, rows) + profile.leaf_tolerance + _SINGLE * profile.has_single_targets


def _off_by(
    judge: Judge, claimed: Amount, top: int, bottom: int, whole: int, rows: Rows
) -> Rational:
    """How far a claim is from top/bottom, or 0 if that is within rounding of whole/bottom."""
    tolerance = judge.profile.tolerance
    if tolerance and whole < bottom << 1000 and claimed == top / bottom:
        return 0
    error = abs(rational(claimed) - Fraction(top, bottom))
    room = max(tolerance, _leaf_error(judge, rows)) * Fraction(whole, bottom)
    return error if error > room else 0


def check_records(judge: Judge, claim: Claim, rows: Rows) -> Ruling:
    """The ruling on a node's sizes, class counts and prediction."""
    is_used = claim.question is None or claim.question.missing == STAY
    shares = [*(claim.counts or {}).values(), *(claim.probabilities or {}).values()]
    for x in (x for x in (*shares, claim.weight or 0) if x - x):  # NaN or infinite
        ruling = fault(FaultKind.WRONG_COUNT, Fact("weight", x), Fact("any_number"), None)
        return harmless(ruling, not is_used and judge.profile.missing != SHARE)
    size = harmless(check_size(judge, claim, rows), judge.profile.missing != SHARE)
    return worse(size, harmless(_check_value(judge, claim, rows), not is_used))


def check_size(judge: Judge, claim: Claim, rows: Rows) -> Ruling:
    """The ruling on a node's rows and weight."""
    total = rows.total
    if claim.rows is not None and claim.rows != len(rows):
        found, expected = Fact("rows", claim.rows), Fact("rows", len(rows))
        return fault(FaultKind.WRONG_COUNT, found, expected, abs(claim.rows - len(rows)))
    weight = claim.weight
    if weight is None and claim.counts is not None:
        weight = sum(map(rational, claim.counts.values()))
    if weight is not None and (error := _off_by(judge, weight, total, rows.scale, total, rows)):
        found, expected = Fact("weight", weight), Fact("weight", rows.weight)
        return fault(FaultKind.WRONG_COUNT, found, expected, error)
    return OPTIMAL


def _check_value(judge: Judge, claim: Claim, rows: Rows) -> Ruling:
    if not rows.total or judge.fitted.outputs:
        return OPTIMAL
    kind = FaultKind.WRONG_COUNT if claim.children else FaultKind.WRONG_LEAF
    if claim.counts is not None and (
        bad := _shares(judge, kind, "class_weight", claim.counts, rows, rows.scale)
    ):
        return bad
    shares = claim.probabilities
    seen = judge.costs.under_priors(rows := _within_bounds(judge, rows))
    if shares is not None and (
        bad := _shares(judge, kind, "class_probability", shares, seen, seen.total)
    ):
        return bad
    if claim.prediction is None:
        if claim.children or claim.counts or claim.probabilities:
            return OPTIMAL
        return fault(kind, Fact("no_prediction"), Fact("label", judge.prediction(rows)), None)
    return check_prediction(judge, kind, claim.prediction, rows)


def _within_bounds(judge: Judge, rows: Rows) -> Rows:
    """Rows of two classes, with their counts in the nearest proportion that bounds allow."""
    if rows.bounds is UNBOUNDED or judge.table.numeric:
        return rows
    top, bottom = rows.bounds.clip(rows.value("mode")).as_integer_ratio()
    rows = evolve(rows)
    rows.counts = {y: w for y, w in enumerate([bottom - top, top]) if w}
    return rows


def _shares(
    judge: Judge,
    kind: FaultKind,
    topic: str,
    claimed: Mapping[Label, Amount],
    rows: Rows,
    bottom: int,
) -> Ruling | None:
    table, left, total = judge.table, dict(rows.counts), rows.total

    entries = [(y, x, left.pop(table.target_of(y), 0)) for y, x in claimed.items() if x]  # type: ignore[arg-type]
    for label, amount, count in entries + [
        (table.outcome(y), 0, c) for y, c in sorted(left.items())
    ]:
        if error := _off_by(judge, amount, count, bottom, total, rows):
            found, expected = (Fact(topic, x, label) for x in (amount, Fraction(count, bottom)))
            return fault(kind, found, expected, error)
    return None


def check_prediction(judge: Judge, kind: FaultKind, prediction: Label, rows: Rows) -> Ruling:
    """Any class of least loss is right, and so is any median."""
    table, counts = judge.table, rows.counts
    if not table.numeric:
        merits = judge.costs.merits(rows)
        most, own = max(merits.values()), merits.get(table.class_of(prediction), 0)  # type: ignore[arg-type]
        if own == most:
            return OPTIMAL
        mode = table.outcome(min(y for y in merits if merits[y] == most))
        shortfall = Fraction(most - own, rows.total)
        slack = "slack" if Fraction(most - own, rows.scale) <= table.profile.slack else None
        excuse = ROUNDED if shortfall <= table.profile.tolerance else slack
        return fault(kind, Fact("label", prediction), Fact("label", mode), shortfall, excuse)
    if isinstance(prediction, str):
        return fault(kind, Fact("label", prediction), Fact("any_number"), None)
    room: Rational
    if judge.criterion.statistic == "mean":
        first, bottom = sum(y * w for y, w in counts.items()), rows.total * table.target_scale
        if table.profile.tolerance and isinstance(prediction, float) and rows.bounds is UNBOUNDED:
            top, unit = prediction.as_integer_ratio()
            if abs(top * bottom - first * unit) << 50 <= abs(first * unit):
                return OPTIMAL  # the usual case, without fractions
        low = high = Fraction(first, rows.total)
        room = _leaf_error(judge, rows) * max(map(abs, counts))
    else:
        low, high = _medians(judge, rows, 1), _medians(judge, rows, -1)
        room = _leaf_error(judge, rows) * max(abs(low), abs(high))
    if rows.bounds is not UNBOUNDED:  # a bound comes from other rows, and has their rounding
        low, high = (
            rows.bounds.clip(x / table.target_scale) * table.target_scale for x in (low, high)
        )
        room += table.profile.tolerance * max(abs(low), abs(high))
    value = rational(prediction) * table.target_scale
    if (error := max(low - value, value - high)) <= room:
        return OPTIMAL
    expected = Fact("number", (low + high) / (2 * table.target_scale))
    return fault(kind, Fact("number", prediction), expected, error / table.target_scale)


def _medians(judge: Judge, rows: Rows, direction: int) -> Fraction:
    """The least median, or the greatest, allowing for rounding in the sums of weights."""
    rest = rows.total * (1 - _float_error(judge, rows))
    for y in sorted(rows.counts)[::direction]:
        if (rest := rest - 2 * rows.counts[y]) <= 0:
            break
    return Fraction(y)


def check_predictions(judge: Judge, replay: Replay) -> dict[int, Ruling]:
    """The leaves where the library's own predict disagrees with its tree."""
    table, predictions = judge.table, judge.fitted.predictions
    if predictions is None:
        return {}
    if len(predictions) != len(table.weights):
        raise WrongDataError(f"it has {len(table.weights)} rows, not {len(predictions)}")
    wrong: dict[int, Ruling] = {}
    mixtures: dict[int, dict[int, Fraction]] = defaultdict(lambda: defaultdict(Fraction))
    reached: dict[int, int] = {}

    def blame(leaf: int, row: int, expected: Label | None) -> None:
        facts = Fact("for_row", predictions[row], row), Fact("as_in_tree", expected)
        ruling = fault(FaultKind.WRONG_PREDICTION, *facts, None)
        wrong.setdefault(leaf, evolve(ruling, example=(row, {})))

    for leaf in replay.leaves:
        rows, own = replay.rows[leaf], replay.nodes[leaf].prediction
        for at, row in enumerate(rows.index.tolist()):
            given = predictions[row]
            if (
                rows.shared
                and rows.shared[at] * table.scale != int(table.weights[row]) * rows.scale
            ):
                reached[row], share = leaf, Fraction(rows.shared[at], rows.scale * rows.total)
                for y, w in rows.counts.items():
                    mixtures[row][y] += share * w
            elif (given is None or given != own) and not _agrees(judge, given, own, rows):
                blame(leaf, row, judge.prediction(rows) if own is None else own)
    room = _SHARE_ERROR + table.profile.slack + table.profile.tolerance
    for row, mixture in mixtures.items():
        mode, chance = max(mixture, key=mixture.__getitem__), table.class_of(predictions[row])
        if mixture[mode] - mixture[-1 if chance is None else chance] > room * sum(mixture.values()):
            blame(reached[row], row, table.outcome(mode))
    return wrong


def check_lookups(judge: Judge, replay: Replay) -> dict[int, Ruling]:
    """The leaves whose rows the library's own lookup puts elsewhere.

    That is harmless only where its predictions are known, and so are checked on their own.
    """
    wrong: dict[int, Ruling] = {}
    if judge.fitted.leaves is None:
        return wrong
    if len(given := np.asarray(judge.fitted.leaves)) != (n := len(judge.table.weights)):
        raise WrongDataError(f"it has {n} rows, not {len(given)}")
    for leaf in replay.leaves:
        if len(strays := (index := replay.rows[leaf].index)[given[index] != leaf].tolist()):
            facts = Fact("looked_up", int(given[strays[0]]), strays[0]), Fact("node", leaf)
            ruling = evolve(fault(FaultKind.WRONG_RECORD, *facts, None), example=(strays[0], {}))
            wrong[leaf] = harmless(ruling, judge.fitted.predictions is not None)
    return wrong


def _agrees(judge: Judge, given: Label | None, own: Label | None, rows: Rows) -> bool:
    if given is None:
        return False
    if own is None:
        return not check_prediction(judge, FaultKind.WRONG_PREDICTION, given, rows).is_fault
    if not judge.table.numeric or isinstance(given, str) or isinstance(own, str):
        chosen, stated = map(judge.table.class_of, (given, own))
        if chosen is None or stated is None:
            return False
        # Weka's predict compares probabilities, and takes those within its slack for equal.
        gap = abs(rows.counts.get(chosen, 0) - rows.counts.get(stated, 0))
        return chosen == stated or 0 < gap <= judge.profile.slack * rows.total
    stored = Fraction(rational(own))
    return abs(rational(given) - stored) <= _leaf_error(judge, rows) * abs(stored)
