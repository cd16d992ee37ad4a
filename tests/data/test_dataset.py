from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pytest

import dtprob
from dtprob import DataError, Dataset
from tests.support import shared, table

COLUMNS = {
    "price": [0.1, None, 2.5],
    "big": [2**53, 2**53 + 1, 3],
    "name": ["a", None, "None"],
    "flag": [True, False, True],
    "day": [date(1970, 1, 2), None, date(1969, 12, 31)],
}
EXACT = [
    [F(1, 10), 2**53, "a", True, 86400],
    [None, 2**53 + 1, None, False, None],
    [F(5, 2), 3, "None", True, -86400],
]
KINDS = ["numeric", "numeric", "categorical", "categorical", "date"]


@pytest.mark.parametrize(
    "build",
    [
        lambda: COLUMNS,
        lambda: [
            dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)
        ],
        lambda: list(zip(*COLUMNS.values(), strict=True)),
        lambda: np.array(list(COLUMNS.values()), object).T,
        lambda: pytest.importorskip("pandas").DataFrame(COLUMNS),
        lambda: pytest.importorskip("pandas").DataFrame(COLUMNS).convert_dtypes(),
        lambda: pytest.importorskip("polars").DataFrame(COLUMNS),
        lambda: pytest.importorskip("polars").LazyFrame(COLUMNS),
        lambda: pytest.importorskip("pyarrow").table(COLUMNS),
    ],
)
def test_every_container_gives_the_same_exact_table(build):
    data = Dataset.from_arrays(build(), ["u", "v", "u"])
    assert data.X == EXACT
    assert [column.kind for column in data.features] == KINDS


def test_a_csv_file_and_pandas_give_one_tree():
    pd = pytest.importorskip("pandas")
    path = shared("data", "labor.csv")
    frame = pd.read_csv(path)
    from_frame = dtprob.cart(Dataset.from_arrays(frame.drop(columns="class"), frame["class"]))
    assert from_frame == dtprob.cart(dtprob.read_table(path))


def test_frames_keep_large_integers_beside_nulls_and_their_categories():
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    for column in pd.Series([2**53 + 1, None], dtype="Int64"), pl.Series([2**53 + 1, None]):
        assert table("ab", x=column).X == [[2**53 + 1], [None]]
    data = table("ab", x=pd.Series([1, None], dtype="category"))
    assert (data.column("x").kind, data.X) == ("categorical", [[1], [None]])


def test_times_with_zones_are_compared_in_utc():
    pd = pytest.importorskip("pandas")
    times = [datetime(1970, 1, 1, 1, tzinfo=timezone(timedelta(hours=1)))] * 2
    assert table("ab", t=times).X == table("ab", t=pd.Series(times)).X == [[0], [0]]
    assert table("ab", t=[datetime(1970, 1, 1, tzinfo=UTC), pd.Timestamp(1)]).X[1] == [F(1, 10**9)]


def test_sparse_masked_and_decimal_input():
    sparse = pytest.importorskip("scipy.sparse")
    assert [[0, F(5, 2)]] == Dataset.from_arrays(sparse.csr_matrix([[0, 2.5]]), [1]).X
    assert Dataset.from_arrays(np.ma.array([[1, 2]], mask=[[0, 1]]), [1]).X == [[1, None]]
    assert [[F(11, 10), None]] == Dataset.from_arrays([[Decimal("1.10"), Decimal("NaN")]], [1]).X


def test_the_table_does_not_change_with_its_source():
    X, y, w = np.array([[1.0], [2.0]]), np.array([1.0, 2.0]), np.array([1.0, 2.0])
    data = Dataset.from_arrays(X, y, w)
    X[:], y[:], w[:] = 9, 9, 9
    assert (data.X, data.y, data.weights) == ([[1], [2]], [1, 2], [1, 2])


def test_rows_without_a_target_are_left_out_and_counted():
    data = table([1.5, None, float("nan")], weights=[2, None, 1], x=[1, 2, 3])
    assert (data.X, data.weights, data.n_unlabelled) == ([[1]], [2], 2)


@pytest.mark.parametrize(
    ("y", "criterion"),
    [
        (["a", "b"], "gini"),
        ([True, False], "gini"),
        ([float(i) for i in range(20)], "gini"),
        (range(21), "squared_error"),
        ([0.5, 1], "squared_error"),
    ],
)
def test_the_default_task(y, criterion):
    assert dtprob.cart(table(y, x=range(len(y)))).criterion == criterion


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "no rows"),
        (([[1, 2], [3]], [0, 1]), "row 1 has 1 values"),
        (([1, 2], [0, 1]), "list of rows"),
        ((np.zeros(2), [0, 1]), "rows and columns"),
        (([[1], [2]], [0]), "X has 2 rows, but y has 1"),
        (([[1], [2]], np.zeros((2, 2))), "y must be one column"),
        (([[1], [2]], [None, None]), "no row has a target"),
        (([[1], [float("inf")]], [0, 1]), "row 1, column 'x0': inf is not a finite number"),
        (([[1], [Decimal("1e999999999")]], [0, 1]), "row 1, column 'x0': .* out of range"),
        (([[1], ["n/a"]], [0, 1]), r"row 1, column 'x0': 'n/a' is text.*categorical=\['x0'\]"),
        (([[1], [True]], [0, 1]), "row 1, column 'x0': True is a boolean"),
        (([[1], [[2]]], [0, 1]), "row 1, column 'x0'"),
        (([[1], [2]], [0, 1], [1, -1]), "row 1, column 'weights': the weight is negative"),
        (([[1], [2]], [0, 1], [1, None]), "row 1, column 'weights': the weight is missing"),
        (([[1], [2]], [0, 1], [0, 0]), "every row has weight 0"),
        (([[1], [2]], [0, 1], [1]), "'weights' has 1 rows"),
        (([[1], [2]], [0, 1], None, ["x1"]), "unknown column 'x1'"),
    ],
)
def test_bad_input_names_its_place(arguments, message):
    with pytest.raises(DataError, match=message):
        Dataset.from_arrays(*arguments)


def test_duplicate_names_are_refused():
    pd = pytest.importorskip("pandas")
    with pytest.raises(DataError, match="'a' is used 2 times"):
        Dataset.from_arrays(pd.DataFrame([[1, 2]], columns=["a", "a"]), [0])
    frame = pd.DataFrame({"a": [1], "label": [0]})
    with pytest.raises(DataError, match="'label' is used 2 times"):
        Dataset.from_arrays(frame, frame["label"])


def test_binned_and_very_wide_columns():
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    frame = pd.DataFrame({"column_names": pd.cut([1, 9], [0, 5, 10])})
    assert Dataset.from_arrays(frame, pd.DataFrame([0, 1])).X == [["(0, 5]"], ["(5, 10]"]]
    assert table("a", x=pl.Series([2**100], dtype=pl.Int128)).X == [[2**100]]


@pytest.mark.parametrize("container", [list, np.array, iter])
def test_take_with_a_mask(container):
    data = dtprob.Dataset.from_arrays([[0], [1], [2]], ["a", "b", "c"])
    assert data.take(container([True, False, True])).y == ["a", "c"]
    with pytest.raises(dtprob.DataError, match="each of the 3 rows"):
        data.take(container([True, False]))


def test_classes_that_would_be_written_alike_are_refused():
    with pytest.raises(dtprob.DataError, match="the classes 1 and '1' differ only in type"):
        dtprob.Dataset.from_arrays([[0], [1]], [1, "1"], categorical=["y"])
