"""A table, however it is saved, is the clean table or a message that names the place."""

import json
import subprocess
import sys
from fractions import Fraction

import pytest

import dtprob
from tests.read.helpers import read, refusal
from tests.support import real_table, shared

CLEAN = "city,size,ripe\nKöln,1.5,yes\nSão Paulo,,no\nKöln,12,no\n"
EXPECTED = dtprob.Dataset.from_arrays(
    {"city": ["Köln", "São Paulo", "Köln"], "size": [Fraction(3, 2), None, 12]}, ["yes", "no", "no"]
)
SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "bars": CLEAN.replace(",", "|"),
    "Excel's hint": "sep=:\n" + CLEAN.replace(",", ":"),
    "title": "Fruit\n" + CLEAN,
    "padded title": "Fruit,,\n,,\n" + CLEAN,
    "details": "Fruit, by city\nSaved,2024-01-01\n\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n") + ",,\n,,\n",
    "padding": CLEAN.replace(",", " ,\xa0 "),
    "padded quotes": CLEAN.replace("Köln", ' "Köln"  '),
    "separate accents": CLEAN.replace("ö", "o\u0308", 1),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "pandas index": ",city,size,ripe\n0,Köln,1.5,yes\n1,São Paulo,,no\n2,Köln,12,no\n",
    **{f"{mark} for missing": CLEAN.replace(",,", f",{mark},") for mark in ("?", "NA", "NaN")},
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_gives_the_clean_table(content):
    data = read(content)
    assert (data.features, data.target.name, data.y) == (EXPECTED.features, "ripe", EXPECTED.y)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_short_chinese_tables(encoding):
    assert read("天气,打球\n晴,是\n雨,否\n".encode(encoding)).X == [["晴"], ["雨"]]
    loan = dtprob.datasets.path("loan").read_text("utf-8")
    assert read(loan.encode(encoding)) == dtprob.datasets.load("loan")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("label", ["°C", "€", "naïve", "Forlì", "it’s"])
def test_one_western_character(label, encoding):
    assert read(f"x,y\n1,a\n2,{label}\n".encode(encoding)).y == ["a", label]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_is_far_down_the_file(encoding):
    assert read(("x,y\n" + "1,plain\n" * 40_000 + "2,café\n").encode(encoding)).y[-1] == "café"


def among_digits(labels, encoding):
    return ("x,y\n" + "".join(f"{i},{x}\n" for i, x in enumerate(labels * 50))).encode(encoding)


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [(["是", "否"], "gbk"), (["5 °C", "£6"], "cp1252"), (["não", "Müller"], "cp1252")],
)
def test_digits_do_not_drown_the_evidence(labels, encoding):
    assert read(among_digits(labels, encoding), categorical="y").y[:2] == labels


@pytest.mark.parametrize(
    ("label", "encoding"), [("Łódź", "cp1250"), ("да", "cp1251"), ("はい", "cp932")]
)
def test_another_encoding_gets_a_message_that_names_it(label, encoding):
    content = among_digits([label, "x"], encoding)
    assert f"(--encoding {encoding}) if it says {label!r}" in refusal(content)
    assert read(content, encoding=encoding).y[0] == label


def test_a_frame_is_no_file():
    frame = pytest.importorskip("pandas").DataFrame({"name": [1], "read": [2]})
    with pytest.raises(dtprob.DataError, match="^<input>: .* use Dataset.from_arrays"):
        dtprob.read_table(frame)


@pytest.mark.parametrize(
    ("content", "options", "start"),
    [
        ("", {}, "the file is empty"),
        ("\n ,\n", {}, "the table is empty"),
        ("x,y\n", {}, "the table has no rows"),
        ("x,y\n1,a\n\n2\n", {}, "row 4 has 1 cell, but the header in row 1 has 2"),
        ("x,y\n1,a\n2,b,c,d\n", {}, "row 3 has 4 cells, but the header in row 1 has 2"),
        ('x,y\n1,"a\nb"\n2,b,c\n', {}, "row 4 has 3 cells"),
        ('x,y\n1,"a\n2,b\n', {}, "row 2: a quote is not closed"),
        ("x,x,y\n1,2,a\n", {}, "row 1: columns 1 and 2 are both named 'x'"),
        ("x,,y\n1,2,a\n", {}, "column 2 has values but no name"),
        (",y\n7,a\n3,b\n", {}, "column 1 has values but no name"),
        ("5.1,a\n4.9,b\n", {}, "row 1 looks like data"),
        ("red,a\nred,b\nblue,a\n", {}, "row 1 looks like data"),
        ("x,y\nred,a\nx,y\nblue,b\n", {}, "row 3 repeats the column names"),
        ("x,y\nred,1\nblue,2\nTotal,3\n", {}, "row 4, column 'x': 'Total' looks like a row of"),
        ("By,us\n\nx,y\nred,a\nblue,a\n", {}, "the column names could be in row 1 or row 3"),
        ("x y\n1 a\n", {}, "the table has only one column"),
        ("x,y\n1,\n", {}, "column 'y': no row has a target"),
        (bytes(range(32)) * 9, {}, "not a table in any known format"),
        (b"x,y\n1,a\n2,\xe9\n", {"encoding": "utf-8"}, "row 3: the file is not utf-8"),
        (CLEAN, {"encoding": "klingon"}, "unknown encoding"),
        (CLEAN, {"target": "rip"}, "unknown column 'rip'; did you mean 'ripe'?"),
        (CLEAN, {"ignore": ["cty"]}, "unknown column 'cty'"),
        (CLEAN, {"categorical": "sise"}, "unknown column 'sise'"),
        (CLEAN, {"target": "ripe", "ignore": "ripe"}, "column 'ripe' cannot be both"),
        (CLEAN, {"header_row": 9}, "there is no row 9"),
        (CLEAN, {"seperator": ";"}, "unknown option 'seperator'; did you mean 'separator'?"),
        (CLEAN, {"decimal": "x"}, "unknown decimal"),
        ("T\nw,y\n1,a\n\n-2,b\n", {"weights": "w"}, "row 5, column 'w': the weight is negative"),
        ("w,y\n1,a\n,b\n", {"weights": "w"}, "row 3, column 'w': the weight is missing"),
    ],
)
def test_bad_input_is_named(content, options, start):
    assert refusal(content, **options).startswith(start)


@pytest.mark.parametrize(
    ("content", "options", "X"),
    [
        ("5,a\n4,b\n", {"header_row": 0}, [[5], [4]]),
        ("2020,y\n4,b\n", {"header_row": 1}, [[4]]),
        ("0,1,y\n1,0,a\n0,1,b\n", {}, [[1, 0], [0, 1]]),
        ("a,b\nx,y\n1,c\n", {"header_row": 2}, [[1]]),
        ("x,y\nkg,\n1,a\n", {"skip_rows": 2}, [[1]]),
        ("x,y\nA,1\nB,2\nTotal,3\n", {"keep": "Total"}, [["A"], ["B"], ["Total"]]),
        ("x  y\n1  a\n", {"separator": " "}, [[1]]),
        ("x,,y\n1,2,a\n", {"ignore": "column 2"}, [[1]]),
        ("x,note,y\n1,7,a\n2,oops,b\n", {"ignore": "note"}, [[1], [2]]),
        ('x,y\n"a, ""b"" ,\nc",1\n', {}, [['a, "b" ,\nc']]),
        ("x,y\na;b,1\nc;d,2\n", {}, [["a;b"], ["c;d"]]),
        ("size, cm;y\n1,5;a\n", {}, [[Fraction(3, 2)]]),
    ],
)
def test_layouts_and_the_options_that_settle_them(content, options, X):
    found = read(content, **options).X
    assert found == X


def test_the_default_target_is_not_the_weights_or_ignored():
    data = read("x,y,w,note\n1,a,1/3,\n2,b,2,\n3,,,\n", weights="w", ignore=["note"])
    assert (data.y, data.weights, data.n_unlabelled) == (["a", "b"], [Fraction(1, 3), 2], 1)


def test_errors_name_the_file(tmp_path):
    with pytest.raises(dtprob.DataError, match="absent.csv: cannot read the file"):
        dtprob.read_table(tmp_path / "absent.csv")
    (tmp_path / "bad.csv").write_text("x,y\n1,a\ninf,b\n")
    with pytest.raises(dtprob.DataError, match="bad.csv: row 3, column 'x'"):
        dtprob.read_table(tmp_path / "bad.csv")


def test_rows_keep_their_order_and_numbers_across_batches():
    content = "x,y\n" + "".join(f"{i},{i % 7}\n" for i in range(25_000))
    assert read(content).column("x").values() == list(range(25_000))
    assert refusal(content + "oops,1\n").startswith("row 25002, column 'x'")


def test_public_tables_load_as_their_index_describes_them():
    for name, about in json.loads(shared("data", "index.json").read_text("utf-8")).items():
        data = dtprob.read_table(shared("data", f"{name}.csv"))
        assert (len(data) + data.n_unlabelled, data.target.name) == (about["rows"], about["target"])
        assert real_table(name).y == data.y


def test_textbook_tables_load_whole():
    for path in shared("textbook").iterdir():
        data = dtprob.read_table(path)
        assert len(data) + data.n_unlabelled == len(path.read_text("utf-8").splitlines()) - 1


def test_importing_loads_no_reader_library():
    code = "import sys, dtprob; print({'chardet', 'pyarrow', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_totals_above_a_footnote_get_a_message():
    assert "row 5, column 'a': 'Total'" in refusal(
        "a,y\nu,1\nv,5\nw,5\nTotal,11\nSource: survey,\n"
    )


def test_a_title_as_wide_as_the_table_gets_a_message():
    text = "Weather, by day\noutlook,play\n" + "sunny,no\nrainy,yes\n" * 6
    assert "could be in row 1 or row 2" in refusal(text)


def test_a_missing_number_matches_however_many_zeros_pad_it():
    assert read("a,y\n-999.0,p\n-999,q\n-9990,q\n", missing=[-999]).X == [[None], [None], [-9990]]


@pytest.mark.parametrize("months", [("Feb-70", "Jan-70"), ("02/1970", "01/1970")])
def test_months_are_dates(months):
    assert read("month,y\n{},p\n{},q\n".format(*months)).X == [[31 * 86400], [0]]


def test_a_named_pandas_index_is_not_the_target():
    frame = pytest.importorskip("pandas").DataFrame(
        {"id": ["u", "v"], "x": [1, 2], "y": ["p", "q"]}
    )
    assert read(frame.set_index("id").to_parquet()) == read(frame.to_csv(index=False))
