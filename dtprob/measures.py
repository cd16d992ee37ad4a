"""The measures as users call them: on counts, probabilities, count tables or a `Dataset`.

A measure of a feature takes a `Dataset` and the feature's name, or a count table alone: one row
of class counts for each value of the feature. Each distinct value is a branch, unless
`threshold=t` asks for x <= t against the rest, or `value=v` for x = v against the rest.
`label=c` takes class c against all other classes.

Rows in which the feature is missing count as in C4.5. Conditional entropy and the Gini index are
those of the known rows. Gain and mutual information are those of the known rows, times their
share of the weight. Split information takes the missing rows for one more branch.

Results are in bits. With another rational `base`, they are an exact `Quotient`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import repeat
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np

from dtprob.data import Column, Dataset, Kind
from dtprob.data.cells import to_column
from dtprob.data.column import Keys
from dtprob.errors import DataError, UndefinedError, unknown
from dtprob.exact import Bits, Loss, Number, Quotient, Rational, log2, rational
from dtprob.probability import Distribution, chance, information

Weights: TypeAlias = Dataset | Mapping[Any, Number] | Iterable[Number]
Missing: TypeAlias = Mapping[float, Rational]
Source: TypeAlias = Dataset | Iterable[Iterable[Number]]


class Grouping(TypedDict, total=False):
    """How to coarsen the feature or the class before measuring."""

    threshold: object
    value: object
    label: object


def _distribution(p: Weights) -> Distribution:
    if isinstance(p, Dataset):
        return p.distribution()
    return p if isinstance(p, Distribution) else Distribution(p)


def _in_base(amount: Loss, base: Number) -> Bits | Quotient:
    if rational(base, "base") <= 1:
        raise DataError(f"base must be greater than 1, not {base}")
    bits = Bits() + amount
    return bits if base == 2 else bits / log2(base)


def self_information(p: Number, base: Number = 2) -> Bits | Quotient | float:
    """I(p) = -log p. It is `math.inf` for p = 0.

    >>> self_information(0.25)
    Bits(2)
    """
    exact = rational(p, "probability")
    if not 0 <= exact <= 1:
        raise DataError(f"a probability lies between 0 and 1; {p} does not")
    return _in_base(-log2(exact), base) if exact else math.inf


def entropy(p: Weights, base: Number = 2) -> Bits | Quotient:
    """H(p) = -sum of p log p, for counts, probabilities, a distribution or a table's target.

    >>> entropy([2, 1]), entropy([1, 1, 1], base=3)
    (Bits(log2(3) - 2/3), Quotient(1))
    """
    return _in_base(information.entropy(_distribution(p)), base)


def gini(p: Weights) -> Fraction:
    """Gini(p) = 1 - sum of p^2.

    >>> gini([9, 5])
    Fraction(45, 98)
    """
    return information.gini(_distribution(p))


def kl_divergence(p: Weights, q: Weights, base: Number = 2) -> Bits | Quotient | float:
    """D(p || q) = sum of p log(p / q), both normalised. `math.inf` if q rules out what p has.

    >>> kl_divergence([1, 6], [0.1, 0.6])
    Bits(0)
    """
    sizes = [len(w) for w in (p, q) if isinstance(w, (Sequence, np.ndarray))]
    if len(set(sizes)) > 1:
        raise DataError(f"p has {sizes[0]} outcomes, but q has {sizes[1]}")
    p, q = _distribution(p), _distribution(q)
    if len(sizes) == 1 and not all(y in range(sizes[0]) for y in (*p, *q)):
        raise DataError("one of p and q has labels and the other has none; give both as mappings")
    return _in_base(information.kl_divergence(p, q), base) if all(y in q for y in p) else math.inf


def _count_table(
    source: Source, feature: str | int | None, grouping: Grouping
) -> tuple[list[Distribution], Missing]:
    """The class counts of each branch, and of the rows where the feature is missing."""
    if odd := grouping.keys() - Grouping.__annotations__.keys():
        raise unknown("option", odd.pop(), Grouping.__annotations__)
    if not isinstance(source, Dataset):
        if feature is not None or grouping.keys() - {"label"}:
            raise DataError("a count table takes no feature, threshold or value")
        source, feature = _as_dataset(source), 0
    if feature is None:
        raise DataError("name the feature to measure")
    labels, weights = source.target.keys, source.weight_column
    if "label" in grouping:
        labels = _equal_to(source.target, grouping["label"])
    # Only missing values have the key NaN, which would not count as equal to itself.
    branches = np.nan_to_num(_branches(source.column(feature), grouping), nan=math.inf)
    keys = repeat(1.0) if weights is None else weights.keys.tolist()
    counts: dict[float, dict[float, Rational]] = defaultdict(lambda: defaultdict(int))
    rows = Counter(zip(branches.tolist(), labels.tolist(), keys, strict=False))
    for (branch, label, key), times in rows.items():
        if weight := 1 if weights is None else weights.number(key):
            counts[branch][label] += times * weight
    missing = counts.pop(math.inf, {})
    return [Distribution(row) for row in counts.values()], missing


def _row_counts(row: Any) -> Iterable[tuple[object, Number]]:
    if isinstance(row, Distribution):
        return row.counts()
    pairs: Iterable[tuple[object, Number]] = (
        row.items() if hasattr(row, "items") else enumerate(row)
    )
    return pairs


def _as_dataset(table: Any) -> Dataset:
    if hasattr(table, "to_numpy"):  # going through a data frame would give its columns
        table = table.to_numpy()
    try:
        rows = list(table.values() if isinstance(table, Mapping) else table)
        cells = [(a, y, count) for a, row in enumerate(rows) for y, count in _row_counts(row)]
        lengths = {len(row) for row in rows if not hasattr(row, "items")}
    except TypeError:
        raise DataError("a count table has one row of class counts for each value") from None
    if len(lengths) > 1:
        raise DataError("the rows of the count table differ in length")
    for a, _, count in cells:
        if rational(count, f"row {a} of the count table") < 0:
            raise DataError(f"row {a} of the count table has a negative count")
    if not any(count for *_, count in cells):
        raise DataError("the count table is empty")
    values, labels, counts = zip(*cells, strict=True)
    return Dataset.from_arrays({"feature": values}, labels, counts)


def _equal_to(column: Column, given: object) -> Keys:
    (wanted,) = to_column(column.name, [given]).values()
    key = next((k for k in column.distinct.tolist() if column.value(k) == wanted), None)
    if key is None:
        raise DataError(f"column {column.name!r}: no row has the value {given!r}")
    return np.where(np.isnan(column.keys), np.nan, column.keys == key)


def _branches(column: Column, grouping: Grouping) -> Keys:
    if "threshold" not in grouping:
        return _equal_to(column, grouping["value"]) if "value" in grouping else column.keys
    if column.kind is Kind.CATEGORICAL or "value" in grouping:
        raise DataError(f"column {column.name!r}: a threshold needs numbers, and no value=")
    (threshold,) = to_column("threshold", [grouping["threshold"]]).values()
    limit = column.key_at_most(rational(threshold, "threshold"))
    return np.where(np.isnan(column.keys), np.nan, column.keys <= limit)


def _known(table: list[Distribution]) -> list[Distribution]:
    if not table:
        raise UndefinedError("the measure is undefined: the feature is missing in every row")
    return table


def _known_share(table: list[Distribution], missing: Missing) -> Fraction:
    known = sum(row.total for row in table)
    return Fraction(known, known + sum(missing.values()))


def _gain(table: list[Distribution], missing: Missing) -> Loss:
    return information.information_gain(table) * _known_share(table, missing) if table else 0


def _split_information(table: list[Distribution], missing: Missing) -> Bits:
    return information.entropy(Distribution([*(row.total for row in table), sum(missing.values())]))


def conditional_entropy(
    data: Source, feature: str | int | None = None, base: Number = 2, **grouping: Unpack[Grouping]
) -> Bits | Quotient:
    """H(Y | A) = sum of p(a) H(Y | A = a).

    >>> conditional_entropy([[2, 2], [0, 1]])
    Bits(4/5)
    """
    table, _ = _count_table(data, feature, grouping)
    return _in_base(information.conditional_entropy(_known(table)), base)


def information_gain(
    data: Source, feature: str | int | None = None, base: Number = 2, **grouping: Unpack[Grouping]
) -> Bits | Quotient:
    """g(Y, A) = H(Y) - H(Y | A).

    >>> information_gain([[3, 0], [0, 1]])
    Bits(2 - 3/4*log2(3))
    """
    return _in_base(_gain(*_count_table(data, feature, grouping)), base)


def mutual_information(
    data: Source, feature: str | int | None = None, base: Number = 2, **grouping: Unpack[Grouping]
) -> Bits | Quotient:
    """I(Y; A) = D(p(a, y) || p(a) p(y)).

    >>> mutual_information([[2, 3], [2, 3]])
    Bits(0)
    """
    table, missing = _count_table(data, feature, grouping)
    bits = information.mutual_information(table) if table else Bits()
    return _in_base(bits * _known_share(table, missing), base)


def split_information(
    data: Source, feature: str | int | None = None, base: Number = 2, **grouping: Unpack[Grouping]
) -> Bits | Quotient:
    """H(A), the entropy of the branch sizes.

    >>> split_information([[1, 1], [2, 0]])
    Bits(1)
    """
    return _in_base(_split_information(*_count_table(data, feature, grouping)), base)


def gain_ratio(
    data: Source, feature: str | int | None = None, **grouping: Unpack[Grouping]
) -> Quotient:
    """g(Y, A) / H(A). It raises `UndefinedError` for a constant feature.

    >>> gain_ratio([[2, 0], [0, 1], [0, 1]])
    Quotient(2/3)
    """
    table, missing = _count_table(data, feature, grouping)
    spread = _split_information(table, missing)
    if not spread:
        raise UndefinedError("the gain ratio is undefined: the feature does not divide the rows")
    return Quotient(Bits() + _gain(table, missing), spread)


def _by_chance(table: list[Distribution], missing: Missing) -> Bits:
    classes = Distribution.pooled([*table, *([Distribution(missing)] if missing else [])])
    return chance.expected_gain(classes, [row.total for row in table])


def expected_gain(
    data: Source, feature: str | int | None = None, base: Number = 2, **grouping: Unpack[Grouping]
) -> Bits | Quotient:
    """The mean of g(Y, A) over all shuffles of the target. Weights must be whole.

    >>> expected_gain([[2, 0], [0, 2]])
    Bits(1/3)
    """
    return _in_base(_by_chance(*_count_table(data, feature, grouping)), base)


def adjusted_gain(
    data: Source, feature: str | int | None = None, base: Number = 2, **grouping: Unpack[Grouping]
) -> Bits | Quotient:
    """g(Y, A) less its `expected_gain`. It may be negative, and is 0 if each row has its own value.

    >>> adjusted_gain([[1, 0], [0, 1], [1, 0]])
    Bits(0)
    """
    counts = _count_table(data, feature, grouping)
    return _in_base(_gain(*counts) - _by_chance(*counts), base)


def gini_index(
    data: Source, feature: str | int | None = None, **grouping: Unpack[Grouping]
) -> Fraction:
    """Gini(Y, A) = sum of p(a) Gini(Y | A = a): the Gini impurity left after the split.

    >>> gini_index([[1, 1], [2, 0]])
    Fraction(1, 4)
    """
    table, _ = _count_table(data, feature, grouping)
    return Fraction(rational(information.conditional_entropy(_known(table), information.gini)))
