"""Brute force, from the definitions. It shares no arithmetic with the package.

Entropies are 200-digit numbers, and count as equal within 1e-150. Everything else is a Fraction.
"""

from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise, product

import mpmath

import dtprob

mp = mpmath.mp.clone()
mp.dps = 200
TINY = mp.mpf(10) ** -150


def real(x):
    if isinstance(x, dtprob.Bits):
        return mp.fsum(real(c) * mp.log(n, 2) for n, c in x.terms())
    return mp.mpf(x.numerator) / x.denominator if isinstance(x, (int, Fraction)) else x


def same(a, b):
    exact = all(isinstance(x, (int, Fraction)) for x in (a, b))
    return a == b if exact else abs(real(a) - real(b)) < TINY


def rows_of(data):
    """Triples (features by name, target, weight), without those of weight 0."""
    triples = zip(data.X, data.y, data.weights, strict=True)
    return [(dict(zip(data.names, x, strict=True)), y, w) for x, y, w in triples if w]


def counts_of(rows):
    counts = Counter()
    for _, y, w in rows:
        counts[y] += w
    return counts


def size(rows):
    return sum(w for _, _, w in rows)


def loss(counts, criterion):
    """Weight times impurity."""
    n = Fraction(sum(counts.values()))
    if criterion == "gini":
        return sum(c * (1 - c / n) for c in counts.values())
    if criterion == "error":
        return n - max(counts.values())
    if criterion == "squared_error":
        mean = sum(y * c for y, c in counts.items()) / n
        return sum(c * (y - mean) ** 2 for y, c in counts.items())
    if criterion == "absolute_error":
        return min(sum(c * abs(y - m) for y, c in counts.items()) for m in counts)
    return mp.fsum(real(c) * mp.log(real(n / c), 2) for c in counts.values() if c)


def two_way_splits(rows, data):
    """Every CART split, as (feature, the values that go left). None is the missing value."""
    for column in data.features:
        name = column.name
        seen = {x[name] for x, _, _ in rows}
        values = sorted(seen - {None})
        if column.kind == "categorical":
            every = values + [None] * (None in seen)
            picks = [
                c for k in range(len(every) - 1) for c in combinations(range(1, len(every)), k)
            ]
            for pick in sorted(picks):
                yield name, frozenset(every[i] for i in (0, *pick))
            continue
        for i in range(1, len(values)):
            if None in seen:
                yield name, frozenset([*values[:i], None])
            yield name, frozenset(values[:i])
        if values and None in seen:
            yield name, frozenset(values)


def sides(rows, name, left):
    return [[row for row in rows if (row[0][name] in left) == side] for side in (True, False)]


def by_value(rows, name):
    values = sorted({x[name] for x, _, _ in rows} - {None})
    return [[row for row in rows if row[0][name] == value] for value in values]


def best_two_way(rows, data, criterion, min_leaf=0):
    """The best gain, and every split that has it, in tie order."""
    scored = [
        (sum(loss(counts_of(part), criterion) for part in parts), split)
        for split in two_way_splits(rows, data)
        if min(map(size, parts := sides(rows, *split))) >= min_leaf
    ]
    if not scored:
        return None, []
    least = min(score for score, _ in scored)
    n = real(size(rows)) if criterion == "entropy" else size(rows)
    gain = (loss(counts_of(rows), criterion) - least) / n
    return gain, [split for score, split in scored if same(score, least)]


def as_values(split, rows):
    """One of the package's splits, in the form of `two_way_splits`."""
    seen = {x[split.feature] for x, _, _ in rows}
    return split.feature, frozenset(value for value in seen if split.route(value) == 0)


def midpoints(rows, name):
    return [Fraction(a + b, 2) for a, b in pairwise(sorted({x[name] for x, _, _ in rows} - {None}))]


def subtrees(node):
    """Every pruning of a node."""
    yield dtprob.Leaf(node.distribution)
    if node.children:
        for children in product(*(list(subtrees(child)) for child in node.children)):
            yield dtprob.Branch(node.split, children)


def leaves(node):
    return [leaf for child in node.children for leaf in leaves(child)] or [node]


def tree_cost(root, alpha, criterion):
    ends = leaves(root)
    total = sum(loss(dict(leaf.distribution.counts()), criterion) for leaf in ends)
    if criterion == "entropy":
        return total / real(root.weight) + real(alpha) * len(ends)
    return total / root.weight + alpha * len(ends)
