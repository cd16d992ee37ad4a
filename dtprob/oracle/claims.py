"""Checking what a tree records and predicts against the rows that get there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction

from dtprob.exact import Rational, rational
from dtprob.oracle.fitted import Amount, Claim, Label
from dtprob.oracle.impurity import DEGREE
from dtprob.oracle.judge import Judge
from dtprob.oracle.replay import Replay
from dtprob.oracle.rulings import (
    OPTIMAL,
    ROUNDED,
    FaultKind,
    Ruling,
    fault,
    label_text,
    number_text,
)
from dtprob.oracle.table import Rows, WrongDataError
from dtprob.probability import Distribution
from dtprob.spec.rules import STATISTIC

_SHARE_ERROR = Fraction(1, 2**100)  # more than rounding the shares of missing values can add up to


def _float_error(rows: Rows) -> Rational:
    """The relative error of a sum or mean of these rows in doubles, or 0 for an exact library."""
    return Fraction(len(rows) + 4, 2**51) if rows.table.profile.tolerance else 0


def _off_by(claimed: Amount, top: int, bottom: int, whole: int, rows: Rows) -> Rational:
    """How far a claim is from top/bottom, or 0 if that is within rounding of whole/bottom."""
    tolerance = rows.table.profile.tolerance
    if tolerance and whole < bottom << 1000 and claimed == top / bottom:
        return 0
    error = abs(rational(claimed) - Fraction(top, bottom))
    return error if error > max(tolerance, _float_error(rows)) * Fraction(whole, bottom) else 0


def check_records(judge: Judge, claim: Claim, rows: Rows) -> Ruling:
    """The ruling on a node's sizes, class counts and prediction."""
    total = rows.total
    if claim.rows is not None and claim.rows != len(rows):
        found, expected = f"{claim.rows} rows", f"{len(rows)} rows"
        return fault(FaultKind.WRONG_COUNT, found, expected, abs(claim.rows - len(rows)))
    weight = claim.weight
    if weight is None and claim.counts is not None:
        weight = sum(map(rational, claim.counts.values()))
    if weight is not None and (error := _off_by(weight, total, rows.scale, total, rows)):
        found, expected = f"weight {number_text(weight)}", f"weight {number_text(rows.weight)}"
        return fault(FaultKind.WRONG_COUNT, found, expected, error)
    if not total:
        return OPTIMAL
    kind = FaultKind.WRONG_COUNT if claim.children else FaultKind.WRONG_LEAF
    if claim.counts is not None and (
        bad := _shares(kind, "weight", claim.counts, rows, rows.scale)
    ):
        return bad
    shares = claim.probabilities
    if shares is not None and (bad := _shares(kind, "probability", shares, rows, total)):
        return bad
    if claim.prediction is None:
        if claim.children or claim.counts or claim.probabilities:
            return OPTIMAL
        return fault(kind, "no prediction", label_text(_statistic(judge, rows)), None)
    return check_prediction(judge, kind, claim.prediction, rows)


def _shares(
    kind: FaultKind, what: str, claimed: Mapping[Label, Amount], rows: Rows, bottom: int
) -> Ruling | None:
    table, left, total = rows.table, dict(rows.counts), rows.total

    def key(label: Label) -> int | None:
        place = table.class_of(label)
        if place is None or not table.numeric:
            return place
        return int(rational(table.outcomes[place]) * table.target_scale)

    entries = [(y, x, left.pop(key(y), 0)) for y, x in claimed.items() if x]  # type: ignore[arg-type]
    for label, amount, count in entries + [(table.outcome(y), 0, c) for y, c in left.items()]:
        if error := _off_by(amount, count, bottom, total, rows):
            found, expected = (
                f"{what} {number_text(x)} for {label_text(label)}"
                for x in (amount, Fraction(count, bottom))
            )
            return fault(kind, found, expected, error)
    return None


def check_prediction(judge: Judge, kind: FaultKind, prediction: Label, rows: Rows) -> Ruling:
    """Any likeliest class is right, and so is any median."""
    table, counts = rows.table, rows.counts
    if not table.numeric:
        most, own = max(counts.values()), counts.get(table.class_of(prediction), 0)  # type: ignore[arg-type]
        if own == most:
            return OPTIMAL
        mode = table.outcome(min(y for y in counts if counts[y] == most))
        shortfall = Fraction(most - own, rows.total)
        slack = "slack" if Fraction(most - own, rows.scale) <= table.profile.slack else None
        excuse = ROUNDED if shortfall <= table.profile.tolerance else slack
        return fault(kind, label_text(prediction), label_text(mode), shortfall, excuse)
    if isinstance(prediction, str):
        return fault(kind, label_text(prediction), "a number", None)
    room: Rational
    if DEGREE[judge.criterion] == 2:
        first, bottom = sum(y * w for y, w in counts.items()), rows.total * table.target_scale
        if table.profile.tolerance and isinstance(prediction, float):
            top, unit = prediction.as_integer_ratio()
            if abs(top * bottom - first * unit) << 50 <= abs(first * unit):
                return OPTIMAL  # the usual case, without fractions
        low = high = Fraction(first, rows.total)
        room = _float_error(rows) * max(map(abs, counts))
    else:
        low, high = _medians(rows, 1), _medians(rows, -1)
        room = _float_error(rows) * max(abs(low), abs(high))
    value = rational(prediction) * table.target_scale
    if (error := max(low - value, value - high)) <= room:
        return OPTIMAL
    expected = number_text((low + high) / (2 * table.target_scale))
    return fault(kind, number_text(prediction), expected, error / table.target_scale)


def _medians(rows: Rows, direction: int) -> Fraction:
    """The least median, or the greatest, allowing for rounding in the sums of weights."""
    rest = rows.total * (1 - _float_error(rows))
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
        found = f"{label_text(predictions[row])} for row {row}"
        kind = FaultKind.WRONG_PREDICTION
        wrong.setdefault(leaf, fault(kind, found, f"{label_text(expected)}, as in the tree", None))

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
                blame(leaf, row, _statistic(judge, rows) if own is None else own)
    room = _SHARE_ERROR + table.profile.slack + table.profile.tolerance
    for row, mixture in mixtures.items():
        mode, chance = max(mixture, key=mixture.__getitem__), table.class_of(predictions[row])
        if mixture[mode] - mixture[-1 if chance is None else chance] > room * sum(mixture.values()):
            blame(reached[row], row, table.outcome(mode))
    return wrong


def _agrees(judge: Judge, given: Label | None, own: Label | None, rows: Rows) -> bool:
    if given is None:
        return False
    if own is None:
        return not check_prediction(judge, FaultKind.WRONG_PREDICTION, given, rows).is_fault
    if not judge.table.numeric or isinstance(given, str) or isinstance(own, str):
        find = judge.table.class_of
        return find(given) is not None and find(given) == find(own)
    stored = Fraction(rational(own))
    return abs(rational(given) - stored) <= _float_error(rows) * abs(stored)


def _statistic(judge: Judge, rows: Rows) -> Label:
    spread = Distribution({rows.table.outcome(y): w for y, w in rows.counts.items()})
    value: Label = getattr(spread, STATISTIC[judge.criterion])
    return value
