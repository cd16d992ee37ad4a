"""A tree knows how its table was read: predict, audit, frames and SQL agree on one file."""

import sqlite3
from fractions import Fraction as F
from pathlib import Path

import pytest

import dtprob
from dtprob import DataError
from tests.cli.helpers import run
from tests.read.helpers import read, workbook


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fit(text, options=""):
    run(f"fit - --algorithm cart -o m.json {options}", text)
    return dtprob.from_json(Path("m.json").read_bytes())


def predict(text, options=""):
    return run(f"predict m.json - {options}", text).stdout.split()[1:]


def refusal(text, options=""):
    return run(f"predict m.json - {options}", text, 2).stderr


def by_sql(tree, frame):
    """The SQL's answers in each database that is installed."""
    query = f"SELECT {dtprob.to_sql(tree)} FROM frame"
    frame.to_sql("frame", sqlite := sqlite3.connect(":memory:"))
    duckdb = pytest.importorskip("duckdb").connect()
    duckdb.register("frame", frame)
    return [[x for (x,) in db.execute(query).fetchall()] for db in (sqlite, duckdb)]


# CART grows until it has every row right, so each file's labels are the right predictions.
FILES = {
    "a number for missing": ("x,y\n1,a\n9,b\n9.5,b\n-999,b\n", "--missing -999"),
    "a word for missing": ("x,y\nu,a\nu,a\nv,b\nnone,b\n?,b\n", "--missing none"),
    "a code for missing": ("x,y\n1,a\n1,a\n2,b\n-1,b\n", "--missing -1 --categorical x"),
    "NA kept": ("x,y\nNA,a\nEU,b\nEU,b\n?,b\n", "--keep NA"),
    "letter case": ("x,y\nRed,a\nRED,a\nblue,b\nBlue,b\nblue,b\n", "--case lower"),
    "case and accents": ("x,y\nÉté,a\nÉTÉ,a\nда,b\nДа,b\nда,b\n", "--case lower"),
    "a label like a gap": ("x,y\nNull,a\nnull,b\nu,b\n", "--case lower"),
    "case in the target": ("x,y\n1,a\n2,A\n3,b\n", "--case lower"),
    "padding": ("x,y\n red ,a\nred\xa0,a\nblue,b\n\tblue,b\nblue,b\n", ""),
    "separate accents": ("x,y\ne\u0301,a\nu,b\nu,b\n", ""),
    "booleans": ("x,y\nTRUE,a\nFALSE,b\nFALSE,b\n", ""),
    "codes": ("x,y\n007,a\n012,b\n012,b\n", "--categorical x"),
    "a date for missing": (
        "x,y\n2020-01-01,a\n2021-01-01,b\n1900-01-01,b\n?,b\n",
        "--missing 1900-01-01",
    ),
    "times": ("x,y\n8:00,a\n9:15,a\n14:30,b\n?,b\n", ""),
}
NOT_FOR_SQL = {
    "decimal commas": ('x,y\n"1,5",a\n"2.500,5",b\n2.000,b\n', "--decimal ,"),
    "money": ("x,y\n$1,a\n($599.00),a\n$90,b\n", "--numeric x"),
    "units": ("x,y\n1 kg,a\n90 kg,b\n", "--numeric x"),
    "percentages": ("x,y\n10%,a\n80%,b\n", ""),
    "day first": ("x,y\n02/01/2024,a\n01/02/2024,b\n", "--date-order dmy"),
    "a question mark": ("x,y\n1,a\n9,b\n?,b\n", ""),
    "weights": ("x,w,note,y\n1,1,7,a\n2,5,oops,b\n", "--weights w --ignore note"),
}


@pytest.mark.parametrize("name", [*FILES, *NOT_FOR_SQL])
def test_every_way_to_use_a_model_reads_its_file_alike(name):
    text, options = (FILES | NOT_FOR_SQL)[name]
    expected = [line[-1].lower() for line in text.splitlines()[1:]]
    tree = fit(text, options)
    assert predict(text) == expected
    assert run("audit m.json -", text).stdout.startswith("ok")
    Path("t.csv").write_text(text, "utf-8")
    frame = pytest.importorskip("pandas").read_csv("t.csv", keep_default_na=False)
    assert tree.predict(frame) == expected
    assert tree.predict(pytest.importorskip("polars").read_csv("t.csv")) == expected
    assert dtprob.audit(tree, frame[["x"]], frame["y"], frame.get("w")).ok
    if name in FILES:
        assert by_sql(tree, frame) == [expected, expected]


def test_sqlite_keeps_a_text_for_missing_among_numbers():
    tree, db = fit("x,y\n1,a\n9,b\n?,a\n"), sqlite3.connect(":memory:")
    for kind in "REAL", "TEXT":
        db.execute(f"CREATE TABLE {kind}_cells (x {kind})")
        db.execute(f"INSERT INTO {kind}_cells VALUES ('?'), (''), ('oops'), ('9')")
        found = db.execute(f"SELECT {dtprob.to_sql(tree)} FROM {kind}_cells").fetchall()
        assert [x for (x,) in found] == ["a", "a", None, "b" if kind == "REAL" else None]


def test_a_label_in_doubt_is_refused_everywhere():
    tree = fit("x,y\nred,a\nblue,b\n")
    frame = pytest.importorskip("pandas").DataFrame({"x": ["Red"]})
    assert "--case lower" in refusal("x\nRed\n")
    assert "full stop" in refusal("x\nred.\n")
    with pytest.raises(DataError, match="row 0, column 'x': 'Red' .* 'red' in the tree$"):
        tree.predict(frame)
    assert by_sql(tree, frame) == [[None], [None]]
    assert tree.predict(read("x,y\nRed,a\n", case="lower")) == ["a"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1\n\n9\n", "abb"),
        ("x\n\n1\n\n", "bab"),
        ('x\n1\n""\n', "ab"),
        ("x,y\n1,\n,\n9,\n", "abb"),
        ("x,z\n,\n\n1,2\n,\n", "bab"),
        ("id,x\n7,1\n8,\n,\n,\n", "abbb"),
        ("Title\n\nx,z\n1,2\n", "a"),
        ("x\n1,5\n8,5\n", "ab"),
    ],
)
def test_one_prediction_for_each_row(text, expected):
    fit("x,y\n1,a\n9,b\n9,b\n")
    assert predict(text) == list(expected)


def test_one_prediction_for_each_row_of_a_sheet():
    fit("x,y\n1,a\n9,b\n9,b\n")
    assert predict(workbook(new=[["x"], [1], [None], [1]])) == ["a", "b", "a"]


def test_a_known_category_is_no_row_of_totals():
    fit("x,y\naverage,a\ngood,b\ngood,b\n")
    assert predict("x\ngood\ngood\naverage\n") == ["b", "b", "a"]


@pytest.mark.parametrize("options", ["--decimal ,", ""])
def test_the_decimal_mark_is_remembered(options):
    fit("price;y\n1,5;a\n3.000,5;b\n", options)
    assert predict("price\n2.500\n") == ["b"]
    assert "(--decimal .)" in refusal("price\n2.5\n")
    assert predict("price\n2.500\n", "--decimal .") == ["a"]
    assert predict(workbook(new=[["price"], [2.501]])) == ["a"]


def test_the_order_of_dates_is_remembered():
    fit("day,y\n13/01/2024,a\n13/02/2024,b\n")
    assert predict("day\n01/02/2024\n2024-01-02\n") == ["b", "a"]
    assert "(--date-order mdy)" in refusal("day\n01/31/2024\n")
    assert predict("day\n01/02/2024\n", "--date-order mdy") == ["a"]


def test_a_year_far_from_the_trained_ones_needs_its_century():
    fit("day,y\n1/31/28,a\n1/31/29,b\n")
    assert predict("day\n1/31/27\n") == ["a"]
    assert "may not be in 1930" in refusal("day\n1/31/30\n")


def test_the_encoding_is_remembered_for_files_that_are_not_unicode():
    fit("x,y\nда,a\nнет,b\nнет,b\n".encode("cp1251"), "--encoding cp1251")
    assert predict("x\nда\n".encode("cp1251")) == predict("x\nда\n".encode()) == ["a"]


def test_another_unit_gets_a_message():
    tree = fit("x,y\n1 kg,a\n90 kg,b\n", "--numeric x")
    for options in "", "--numeric x":
        assert "'500 g' is not in 'kg'" in refusal("x\n500 g\n", options)
    for rows in {"x": ["500 g"]}, read("x,y\n500 g,a\n", numeric="x"):
        with pytest.raises(DataError, match="in 'kg'"):
            tree.predict(rows)


def test_a_percentage_has_one_meaning():
    sheet, text = workbook(data=[["x", "y"], [0.1, "a"], [0.8, "b"]]), "x,y\n10%,a\n80%,b\n"
    assert read(sheet).X == read(text).X == read(text, numeric="x").X == [[F(1, 10)], [F(4, 5)]]
    fit(text)
    assert predict(sheet) == ["a", "b"]
    assert "has no %" in refusal("x\n10\n")
    fit(sheet)
    assert "(--numeric x)" in refusal(text)
    assert predict(text, "--numeric x") == ["a", "b"]


def test_a_model_in_format_1_keeps_its_meaning_of_a_percentage():
    Path("m.json").write_bytes((Path(__file__).parent / "formats" / "format-1.json").read_bytes())
    rows = "day,size,colour\n2024-01-01,1%,BLUE\n2024-01-01,-999,red\n"
    assert predict(rows, "--numeric size") == ["7", "b"]


def test_a_tree_from_arrays_keeps_its_own_categories_in_a_file():
    data = dtprob.Dataset.from_arrays({"x": ["NA", " u", "v", "v", None]}, list("abccc"))
    Path("m.json").write_text(dtprob.to_json(dtprob.cart(data)))
    assert predict("x\nNA\n u\n?\n") == ["a", "b", "c"]


@pytest.mark.parametrize("cell", ["oops", "$5", "(5)"])
def test_predict_advises_only_options_that_it_has(cell):
    fit("x,y\n1,a\n9,b\n")
    message = refusal(f"x,z\n1,2\n{cell},2\n")
    advised = [part.split(")")[0] for part in message.split("(--")[1:]]
    assert advised
    for option in advised:
        assert len(predict(f"x,z\n1,2\n{cell},2\n", "--" + option.replace("'", ""))) == 2


def test_held_out_rows_are_read_as_the_tree_was():
    tree = dtprob.cart(read("x,y\n1,a\n9,b\n-999,b\n", missing=-999, case="lower"))
    held_out = read("x,y\n-999,B\n1,A\n")
    assert tree.log_likelihood(held_out) == 0
    assert dtprob.prune_reduced_error(tree, held_out).n_leaves == 2


def test_a_new_word_does_not_hide_the_numeric_categories_beside_it():
    fit("x;y\n1,5;a\n1,5;a\n2,5;b\n", "--categorical x")
    assert predict("x\n2,5\nnew\n") == ["b", "a"]


def test_a_grouped_number_for_missing_is_not_a_decimal():
    data = read('x,y\n1,a\n"1,000",b\n9,b\n', missing="1,000")
    assert data.X == [[1], [None], [9]]
    assert dtprob.cart(data).predict([[1], [1000]]) == ["a", "b"]


@pytest.mark.parametrize("classes", [("8:00", "9:00"), ("13/01/2024", "01/02/2024"), ("$1", "$2")])
def test_audit_reads_the_target_as_fit_did(classes):
    text = "x,y\n1,{}\n2,{}\n".format(*classes)
    fit(text)
    assert run("audit m.json -", text).stdout.startswith("ok")
