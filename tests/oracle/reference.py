"""A slow, separate calculation of what the audit decides: lists, fractions and 60-digit logs.

A row is (features, target, weight).
"""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import pairwise

import mpmath

TINY = Fraction(1, 10**45)


def exact(x):
    return x if x is None or isinstance(x, (str, Fraction)) else Fraction(str(x))


def rows_of(X, y, weights=None):
    weights = [1] * len(y) if weights is None else weights
    return [
        ([None if v is None or v != v else exact(v) for v in x], exact(target), exact(w))
        for x, target, w in zip(X, y, weights, strict=True)
    ]


@cache
def log2(p):
    with mpmath.workdps(60):
        return Fraction(str(mpmath.log(mpmath.mpf(p.numerator) / p.denominator, 2)))


def weight(rows):
    return sum(w for *_, w in rows)


def loss(rows, criterion):
    """Weight x impurity."""
    total, classes = weight(rows), Counter()
    for _, y, w in rows:
        classes[y] += w
    if criterion == "gini":
        return total * (1 - sum((w / total) ** 2 for w in classes.values()))
    if criterion == "entropy":
        return -sum(w * log2(w / total) for w in classes.values())
    if criterion == "squared_error":
        mean = sum(y * w for y, w in classes.items()) / total
        return sum(w * (y - mean) ** 2 for y, w in classes.items())
    return min(sum(w * abs(y - m) for y, w in classes.items()) for m in classes)


def sides(rows, feature, threshold, missing):
    def side(row):
        return missing if row[0][feature] is None else int(row[0][feature] > threshold)

    return [[row for row in rows if side(row) == i] for i in (0, 1)]


def splits(rows, min_rows=1):
    """Every (feature, threshold, side of missing values) that leaves enough rows on both sides."""
    for j in range(len(rows[0][0])):
        values = sorted({row[0][j] for row in rows} - {None})
        for t in [(a + b) / 2 for a, b in pairwise(values)] + values[-1:]:
            for missing in (0, 1):
                if min(map(len, sides(rows, j, t, missing))) >= min_rows:
                    yield j, t, missing


def gain(rows, parts, criterion):
    return (loss(rows, criterion) - sum(loss(part, criterion) for part in parts)) / weight(rows)


def best_gain(rows, criterion, min_rows=1):
    """None if nothing divides the rows."""
    found = (gain(rows, sides(rows, *split), criterion) for split in splits(rows, min_rows))
    return max(found, default=None)


def is_pure(rows):
    return len({y for _, y, _ in rows}) == 1


def confirms(fault, rows, children, criterion, min_rows=1):
    """Whether a fault in growth is real. `children` are the rows of its node's children."""
    if fault.kind == "pure_split":
        return is_pure(rows) and bool(children)
    best = best_gain(rows, criterion, min_rows)
    if fault.kind == "early_stop":
        return not children and not is_pure(rows) and best is not None
    shortfall = best - gain(rows, children, criterion)
    close = abs(float(fault.shortfall) / shortfall - 1) < 1e-12 if shortfall else False
    return fault.kind == "suboptimal_split" and close
