import duckdb
import pytest
from click.testing import CliRunner

import dtprob
from dtprob.cli import main
from dtprob.sklearn import CARTClassifier

ROWS = "SELECT i x, i % 3 k, i % 2 y FROM range(12) t(i)"


def test_a_thousand_categories_in_a_csv_or_a_join(tmp_path):
    """A query that is planned badly takes many minutes."""
    rows = duckdb.sql("SELECT 'v' || i % 1000 x, (i % 1000 < 300)::INT y FROM range(2000) t(i)")
    rows.write_csv(path := str(tmp_path / "t.csv"))
    joined = duckdb.sql("SELECT x, y FROM rows JOIN range(2) t(y) USING (y)")
    for source in path, joined:
        assert dtprob.information_gain(dtprob.scan(source), "x") == dtprob.entropy([3, 7])


def test_timestamps_in_a_csv_are_not_counted_one_by_one(tmp_path, monkeypatch):
    monkeypatch.setattr("dtprob.scanning.columns.MAX_LEVELS", 50)
    moments = "TIMESTAMP '2024-01-01' + to_milliseconds(i * 1234567)"
    rows = duckdb.sql(f"SELECT {moments} t, i > 300 y FROM range(500) t(i)")
    rows.write_csv(path := str(tmp_path / "t.csv"))
    found, expected = (dtprob.cart(read(path)) for read in (dtprob.scan, dtprob.read_table))
    assert dtprob.to_json(found) == dtprob.to_json(expected)


def test_the_rows_of_several_csv_files_keep_their_order(tmp_path):
    for j in range(8):
        (tmp_path / f"{j}.csv").write_text("x,y\n" + f"{j},1\n" * 2 * (8 - j))
    scanned = dtprob.scan(tmp_path / "*.csv")
    for _ in range(10):
        assert (found := scanned.collect().column("x").values()) == sorted(found)


@pytest.mark.parametrize("folder", ["run=7", "x=7"])
def test_a_folder_above_the_pattern_is_no_column(tmp_path, folder):
    (place := tmp_path / folder).mkdir()
    duckdb.sql(ROWS).write_parquet(str(place / "a.parquet"))
    for source in place, place / "*.parquet":
        assert dtprob.scan(source).collect() == dtprob.read_table(place / "a.parquet")


def test_partitions_are_columns(tmp_path):
    for folder in "run=7", "x=7":
        duckdb.sql(ROWS).write_parquet(str(tmp_path / folder), partition_by=["k"])
    for source in tmp_path / "run=7", tmp_path / "run=7/*/*.parquet":
        data = dtprob.scan(source).collect()
        assert data.names == ("k", "x")
        assert data.column("k").values() == [x % 3 for x in data.column("x").values()]
    with pytest.raises(dtprob.DataError, match="'x' names both a folder and a column"):
        dtprob.scan(tmp_path / "x=7")


def test_an_unfinished_write_is_refused(tmp_path):
    (tmp_path / "_temporary").mkdir()
    for name in "a.parquet", "_temporary/a.parquet":
        duckdb.sql(ROWS).write_parquet(str(tmp_path / name))
    with pytest.raises(dtprob.DataError, match="has not finished"):
        dtprob.scan(tmp_path)


def test_far_dates_give_the_same_saved_tree(tmp_path):
    days = "VALUES (DATE '0001-01-01', 0), (DATE '2024-02-29', 0), (DATE '9999-12-31', 1)"
    duckdb.sql(days).write_parquet(path := str(tmp_path / "t.parquet"))
    found, expected = (dtprob.cart(read(path)) for read in (dtprob.scan, dtprob.read_table))
    assert dtprob.to_json(found) == dtprob.to_json(expected)
    with pytest.raises(dtprob.DataError, match="no finite double"):
        dtprob.scan(duckdb.sql("SELECT TIMESTAMP '9999-12-31 23:59:59.999999' x, 1 y"))


def test_what_takes_no_scan_says_so(tmp_path):
    duckdb.sql(ROWS).write_csv(path := str(tmp_path / "t.csv"))
    tree = dtprob.cart(scanned := dtprob.scan(path), max_depth=1)
    with pytest.raises(dtprob.DataError, match="only for id3, cart"):
        dtprob.folds(scanned, 2)
    with pytest.raises(dtprob.DataError, match="only for id3, cart"):
        dtprob.plot_cells(tree, scanned)
    for call in tree.predict, CARTClassifier().fit([[0], [1]], [0, 1]).predict:
        with pytest.raises(dtprob.DataError, match="only for id3, cart"):
            call(scanned)
    with pytest.raises(dtprob.DataError, match="only for id3, cart"):
        dtprob.explain(tree, scanned)
    (model := tmp_path / "tree.json").write_text(dtprob.to_json(tree))
    done = CliRunner().invoke(main, ["audit", str(model), path, "--scan", "--header-row", "0"])
    assert "does not take header_row" in done.output


def test_small_nodes_deep_in_a_join_are_collected(monkeypatch):
    """Alternating classes are peeled off a row at a time, so the node is small at depth 8."""
    monkeypatch.setattr("dtprob.scanning.growth.SMALL_NODE", 4)
    joined = duckdb.sql("SELECT i x, y FROM range(12) a(i) JOIN range(2) b(y) ON i % 2 = y")
    data = dtprob.Dataset.from_arrays({"x": [*range(12)]}, [0, 1] * 6)
    assert dtprob.cart(dtprob.scan(joined)) == dtprob.cart(data)
