"""Random tables, each in memory and in DuckDB."""

from fractions import Fraction

import duckdb
import numpy as np
import pyarrow as pa

import dtprob
from dtprob.scanning.level import Level
from dtprob.scanning.query import Query
from dtprob.spec.table import ScaledTable

FEATURES = (
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.integers(0, 6, n),
    lambda rng, n: np.round(rng.lognormal(0, 4, n), 1),
    lambda rng, n: rng.choice([-1.7e308, -1e-320, 0.0, 5e-324, 0.3, 0.1 + 0.2, 1.7e308], n),
    lambda rng, n: rng.choice(["a", "b", "it's", "", "é", "x,y"], n),
    lambda rng, n: rng.random(n) < 0.5,
)
NUMBERS = (
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.integers(0, 3, n) / 10,
    lambda rng, n: 1e15 + rng.integers(0, 9, n) / 8,
    lambda rng, n: rng.standard_cauchy(n) ** 3,
    lambda rng, n: 1e8 + rng.normal(size=n),
    lambda rng, n: np.where(rng.random(n) < 0.5, 0, rng.normal(size=n) * 1e-6),
)
WEIGHTS = (
    lambda rng, n: None,
    lambda rng, n: np.append(1, rng.integers(0, 4, n - 1)),
    lambda rng, n: rng.integers(1, 4, n) / 10,
    lambda rng, n: rng.lognormal(0, 8, n),
)


def both(X, y, weights=None, connection=None, **options):
    """The same rows as a `Dataset` and as a `Scan`."""
    columns = {**X, "y": y} | ({} if weights is None else {"w": weights})
    relation = (connection or duckdb).from_arrow(pa.table(columns))
    scanned = dtprob.scan(relation, "y", None if weights is None else "w", **options)
    return dtprob.Dataset.from_arrays(pa.table(X), y, weights, **options), scanned


def random_columns(seed, numeric=False, features=FEATURES):
    rng = np.random.default_rng(seed)
    n, X = int(rng.integers(2, 150)), {}
    for j in range(rng.integers(1, 4)):
        gaps = rng.random(n) < rng.choice([0, 0, 0.2])
        X[f"x{j}"] = pa.array(rng.choice(features)(rng, n), mask=gaps)
    if rng.random() < 0.3:
        X["twin"] = X["x0"]
    y = rng.choice(NUMBERS)(rng, n) if numeric else rng.integers(0, rng.integers(2, 5), n)
    return X, y, rng.choice(WEIGHTS)(rng, n)


def assert_same_report(model, data, scanned, **options):
    """But for what needs row numbers, or the library's own predictions."""

    def content(report):
        hidden = {"rows": None, "example": None}
        return [(f.to_dict() | hidden, f.n_rows, f.alternatives) for f in report.findings]

    expected, found = (
        dtprob.audit(model, table, check_data=False, engine="plain", **options)
        for table in (data, scanned)
    )
    for own, right in zip(content(found), content(expected), strict=True):
        assert own == right, (own, right)
    assert set(found.trusted) >= set(expected.trusted)
    assert found.to_text().startswith(expected.summary.split(";")[0])
    return found


def assert_exact_moments(scanned, y, weights):
    readings = (
        (scanned, [Fraction(repr(v)) for v in y.tolist()]),
        (scanned.in_binary(is_single=False), [*map(Fraction, y.tolist())]),
        (scanned.in_binary(is_single=True), [*map(Fraction, y.astype(np.float32).tolist())]),
    )
    exact = [Fraction(repr(w)) for w in weights.tolist()]
    for table, values in readings:
        (rows,) = Level.roots(table, ScaledTable.of(table.sketch, True)).nodes
        counts = {Fraction(v, table.target_scale): w for v, w in rows.counts.items()}
        assert (min(counts), max(counts)) == (min(values), max(values))
        for power in 0, 1, 2:
            expected = sum(w * v**power for v, w in zip(values, exact, strict=True))
            assert sum(w * v**power for v, w in counts.items()) == expected * table.scale


def signed(weights):
    return np.random.default_rng(0).permutation(weights) * np.resize([1, -1, 1, 0], len(weights))


def watch_passes(monkeypatch):
    """A list that gets the number of rows that each pass brings to the driver."""
    sizes, fetch = [], Query.fetch

    def watched(*args, **sums):
        sizes.append(len(found := fetch(*args, **sums)))
        return found

    monkeypatch.setattr(Query, "fetch", watched)
    return sizes


def awkward_weights(n):
    """Doubles of every size and length, and those beside powers of two and ten."""
    rng = np.random.default_rng(0)
    powers = np.array([*(2.0 ** np.arange(-30, 60)), *(10.0 ** np.arange(-9, 24))])
    random = 10 ** rng.uniform(-6, 15, n)
    short = [float(f"{x:.{1 + j % 16}g}") for j, x in enumerate(random)]
    beside = np.nextafter(powers, 0), powers, np.nextafter(powers, np.inf)
    return np.concatenate([random, short, rng.random(n).astype(np.float32), *beside])
