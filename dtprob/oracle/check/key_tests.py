"""A library's test, in terms of the keys that a scan's engine compares."""

import math

import numpy as np
from attrs import evolve

from dtprob.data import Kind
from dtprob.errors import DataError
from dtprob.oracle.check.questions import OPEN, above, answers
from dtprob.oracle.check.table import LibraryTable, cast_to
from dtprob.oracle.fitted import SHARE, Question
from dtprob.scanning.level import Test
from dtprob.scanning.table import Scan


def key_test(scan: Scan, table: LibraryTable, question: Question) -> Test:
    """Where a question sends each key."""
    column = table.column(question.feature)
    missing = question.missing if isinstance(question.missing, int) else OPEN
    start = scan.names.index(column.name), question.n_branches, missing
    shares = (question.missing or table.profile.missing) == SHARE
    if column.kind is Kind.CATEGORICAL or (question.groups is not None and column.levels):
        routes = np.full(len(column.levels or ()), OPEN)
        known = np.flatnonzero(~np.isnan(column.keys))
        routes[column.keys[known].astype(int)] = answers(table, question, known)
        return Test(*start, np.where(routes == OPEN, missing, routes).tolist(), None, shares)
    if question.groups is not None or shares:
        raise DataError(
            f"a scan has no rule for the model's test of the numbers in {column.name!r}"
        )
    if (threshold := question.threshold) is None or threshold != threshold:
        return Test(*start, [int(threshold is not None)] * 2, math.inf)
    return Test(
        *start, (0, 1) if question.operator[0] == "<" else (1, 0), last_low_key(table, question)
    )


def last_low_key(table: LibraryTable, question: Question) -> float:
    """The greatest key that the library, in its precision, puts with the low values."""
    column, precision = table.column(question.feature), table.profile.precision
    assert question.threshold is not None
    threshold, or_at = question.threshold, question.operator in ("<", ">=")

    def is_high(key: float) -> bool:
        cast = cast_to(evolve(column, keys=np.array([key])), precision)
        return bool(above(cast, cast.keys, threshold, or_at)[0])

    def double(place: int) -> float:
        return math.copysign(float(np.int64(abs(place)).view(np.float64)), place)

    def place(x: float) -> int:
        return int(np.float64(abs(x)).view(np.int64)) * (-1 if x < 0 else 1)

    key, keys = float if column.levels else double, column.distinct.tolist() or [0.0]
    low, high = map(int if column.levels else place, (keys[0], keys[-1]))
    first = low - 1
    while first < high:  # doubles have the order of their bits
        middle = (first + high + 1) // 2
        first, high = (first, middle - 1) if is_high(key(middle)) else (middle, high)
    return key(first) if first >= low else -math.inf
