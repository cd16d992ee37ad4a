import datetime as dt
import gzip
import subprocess
import sys
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from click.testing import CliRunner
from pyarrow import parquet

import dtprob
from dtprob.cli import main
from tests.scanning.tables import awkward_weights, both
from tests.support import shared

ALIKE = {
    "gaps and padding": "a,b,y\n 1.5 ,x ,p\nNA,?,q\n-0,,p\n2e3,é,\n",
    "bom, crlf and quotes": '\ufeffa,"b,c",y\r\n1,"x,""y""",p\r\n2,"two\nlines",q\r\n',
    "decimal commas": "a;b;y\n1,5;2;p\n2,25;3;q\n",
    "many digits": "a,y\n0.1000000000000000055511,p\n0.1,q\n0.30000000000000004,q\n",
    "shortest doubles": "a,y\n0.30000000000000004,p\n1e-05,q\n0.000012345678901234567,q\n",
    "dates and money": "d,m,y\n2024-01-31,$5,p\n2023-12-01,$7.25,q\n",
    "the index of pandas": ",a,y\n0,5,p\n1,7,q\n",
    "hostile names": '"a""; DROP",c0,C0,y\nx\'); --,1,2,p\nz,3,4,q\n',
    "no values": "a,b,y\nNA,1,p\n,2,q\n",
    "past the doubles": "a,y\n1e999,p\n1e-999,q\n",
    "a blank line": "a,y\n1,p\n\n2,q\n",
    "rows of commas": "a,y\n1,p\n,\n2,\n , \n3,q\n,\n",
    "timestamps": "t,y\n1969-12-31 23:59:59.999999,p\nNA,q\n2024-03-31T02:30:00,q\n",
    "time zones": "t,y\n2024-03-31T02:30:00.5-05:30,p\n2024-01-01 00:00:00+01,q\n"
    "1900-01-01 00:00:00Z,q\n2024-01-01 00:00:00,p\n",
    "timestamps of two forms": "t,y\n2024-03-31 02:30:00,p\n2 Jan 1999,q\n",
    "tabs": "a\ty\ntrue\t1\nfalse\t2",
}
REFUSED = {
    "a,y\n1,p\n2,q\n3,p\nunknown,q\n": "'unknown' is not a number",
    "a,y\n007,p\n12,q\n": "leading zero",
    "a,y\nRed,p\nred,q\n": "letter case",
    "a,y\n1,p\ninf,q\n2,p\n": "finite",
    "a;y\n1.234;p\n2.500;q\n": "decimal mark",
    "Sales\n\na,b,y\n1,2,p\n3,4,q\n": "names in the first row",
    "n,a,y\n" + "x,1,2\nz,3,4\n" * 200 + "Total,9,9\n": "totals",
    "a,y\n" + "x,p\nz,q\n" * 200 + "a,y\nx,p\n": "repeats the column names",
    "a,y\n" + "1,p\n2,q\n" * 200 + "1,2,p\n1,p\n": "cannot read the scanned table",
    "t,y\n2024-02-28 00:00:00,p\n2024-02-30 00:00:00,q\n": "is not a date",
    "a,y\n": "no rows|second",
}


@pytest.mark.parametrize("text", ALIKE.values(), ids=ALIKE)
def test_a_csv_is_the_table_of_read_table(tmp_path, text):
    (path := tmp_path / "t[1].csv").write_bytes(text.encode())
    found, expected = dtprob.scan(path).collect(), dtprob.read_table(path)
    assert (found, found.reading) == (expected, expected.reading)
    assert [*tmp_path.iterdir()] == [path]


@pytest.mark.parametrize(("text", "cause"), REFUSED.items(), ids=REFUSED.values())
def test_a_csv_in_doubt_is_refused_with_the_cause(tmp_path, text, cause):
    (path := tmp_path / "t.csv").write_text(text)
    with pytest.raises(dtprob.DataError, match=cause):
        dtprob.scan(path)


def test_options_and_a_glob(tmp_path):
    head, parts = "a,code,id,w,y\n", ["-999,1,u,2,P\n", "5,2,v,0.5,p\n7,1,w,1,q\n"]
    for j, part in enumerate(parts):
        (tmp_path / f"{j}.csv.gz").write_bytes(gzip.compress((head + part).encode()))
    (whole := tmp_path / "whole.csv").write_text(head + "".join(parts))
    how = {"weights": "w", "categorical": "code", "ignore": "id", "missing": -999, "case": "lower"}
    assert dtprob.scan(tmp_path / "*.gz", **how).collect() == dtprob.read_table(whole, **how)
    (tmp_path / "2.csv.gz").write_bytes(gzip.compress(b"code,a,id,w,y\n1,2,x,1,p\n"))
    with pytest.raises(dtprob.DataError, match="2.csv.gz: its columns differ"):
        dtprob.scan(tmp_path / "*.gz")


TYPED = {
    "single": pa.array([0.1, float("nan"), None], pa.float32()),
    "whole": [2**53 - 1, -3, None],
    "money": [Decimal("0.10"), Decimal("-2.35"), None],
    "day": [dt.date(1960, 1, 2), dt.date(2024, 2, 29), None],
    "moment": pa.array([1000, -7000, None], pa.timestamp("ns", "UTC")),
    "truth": [True, False, None],
    "text": [" a", "NA", None],
    "coded": pa.array(["NA", "b", None]).dictionary_encode(),
}


def test_stored_types(tmp_path):
    parquet.write_table(pa.table(TYPED | {"y": [0, 1, 1]}), path := tmp_path / "t.parquet")
    assert dtprob.scan(path).collect() == dtprob.read_table(path)
    data, scanned = both(TYPED, [0, 1, 1], categorical=["whole"])
    assert scanned.collect() == data
    assert dtprob.cart(scanned) == dtprob.cart(data)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("9007199254740993 x, 1 y, 1 w", "no finite double spells 9007199254740993"),
        ("0.12345678901234567 x, 1 y, 1 w", "no finite double"),
        ("'inf'::DOUBLE x, 1 y, 1 w", "no finite double"),
        ("[1] x, 1 y, 1 w", "'x' holds List"),
        ("1 x, NULL::INT y, 1 w", "no row has a target"),
        ("1 x, 1 y, -1 w", "negative"),
        ("1 x, 1 y, NULL::INT w", "missing"),
        ("1 x, 1 y, 0 w", "every row has weight 0"),
        ("1 x, 1 y, 'a' w", "weights must be numbers"),
        ("1 x, 1 Y, 1 w", "did you mean 'Y'"),
        ("random() x, 1 y, 1 w", "changed between two passes"),
    ],
)
def test_bad_relations(columns, cause):
    with pytest.raises(dtprob.DataError, match=cause):
        dtprob.scan(duckdb.sql(f"SELECT {columns}"), "y", "w")


@pytest.fixture
def database():
    (connection := duckdb.connect()).execute(
        "CREATE TABLE t AS SELECT i x, i % 3 y FROM range(60) r(i)"
    )
    return connection


def test_a_change_during_a_fit_is_seen(database):
    def change(_):
        database.execute("UPDATE t SET x = 59.4 - 1 WHERE x = 59")

    with pytest.raises(dtprob.DataError, match="changed between two passes"):
        dtprob.cart(dtprob.scan(database.table("t")), max_depth=2, progress=change)
    assert database.sql("SHOW ALL TABLES").project("name").fetchall() == [("t",)]


def test_progress_rises_to_one(database):
    steps = [[], [], []]
    scanned = dtprob.scan(database.table("t"), progress=steps[0].append)
    tree = dtprob.cart(scanned, max_depth=3, progress=steps[1].append)
    dtprob.audit(tree, scanned, progress=steps[2].append)
    for each in steps:
        assert each == sorted(each)
        assert 0 < each[0] < each[-1] == 1


def test_refusals_need_no_pass_and_a_lost_connection_is_named(database):
    scanned = dtprob.scan(database.table("t"))
    database.close()
    calls = {
        "max_leaves": lambda: dtprob.cart(scanned, max_leaves=3),
        "absolute_error": lambda: dtprob.cart(scanned, "absolute_error"),
        "thresholds": lambda: dtprob.id3(scanned, thresholds=True),
        "only for id3, cart": lambda: dtprob.c45(scanned),
        "cannot read the scanned table.*closed": lambda: dtprob.cart(scanned),
    }
    for cause, call in calls.items():
        with pytest.raises(dtprob.DataError, match=cause):
            call()


def test_the_measures():
    rng = np.random.default_rng(0)
    X = {
        "x": pa.array(rng.integers(0, 9, 50) / 10, mask=rng.random(50) < 0.2),
        "c": ["a", "b"] * 25,
    }
    tables = both(X, rng.integers(0, 3, 50), rng.random(50))
    for measure in dtprob.information_gain, dtprob.gain_ratio, dtprob.gini_index:
        for feature, how in ("x", {"threshold": 0.3}), (0, {"value": 0.3}), ("c", {"label": 2}):
            assert len({str(measure(table, feature, **how)) for table in tables}) == 1
    assert dtprob.entropy(tables[0]) == dtprob.entropy(tables[1])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["breast-cancer", "cpu"])
def test_the_commands_say_the_same(name, tmp_path):
    table, model = str(shared("data", f"{name}.csv")), str(tmp_path / "model.json")
    fit = ["fit", table, "--algorithm", "cart", "--max-depth", "2"]
    CliRunner().invoke(main, [*fit, "-o", model])
    for command in fit, ["gain", table], ["audit", model, table]:
        plain, scanned = (CliRunner().invoke(main, command + x) for x in ([], ["--scan"]))
        assert scanned.exit_code == 0, scanned.output
        assert scanned.output.startswith(plain.output.strip())
    assert (
        "--scan does not take --cv"
        in CliRunner().invoke(main, [*fit, "--scan", "--cv", "3"]).output
    )


def test_the_engine_adds_each_weight_as_its_shortest_decimal():
    weights = awkward_weights(5000)
    data, scanned = both({"x": weights}, np.arange(len(weights)), weights)
    assert scanned.distribution().weights == data.distribution().weights
    assert len(scanned.units) < len(weights) / 15


@pytest.mark.slow
def test_ctrl_c_stops_a_scan():
    """The pass would take days."""
    script = """if True:
        import duckdb, dtprob, os, signal, threading
        rows = duckdb.sql("SELECT sin(i) x, i % 2 y FROM range(10000000000000) t(i)")
        dtprob.scan(duckdb.sql("SELECT 1 x, 1 y"))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            dtprob.scan(rows)
        except KeyboardInterrupt:
            print("interrupted", duckdb.sql("SELECT 1").fetchall())
    """
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )
    assert done.stdout.endswith("interrupted [(1,)]\n"), done.stderr
