"""How long tables take to come in: `python -m tests.benchmarks.files [sizes | speed]`.

`sizes` tries inputs that could take quadratic time or memory, at one size and at ten times it.
`speed` reads a million rows, beside pandas.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import openpyxl
from scipy import sparse

import dtprob

ROWS = 1_000_000


def tables():
    draw = np.random.default_rng(0)
    label = {"y": draw.choice(["yes", "no"], ROWS)}
    ordinary = {f"x{i}": draw.normal(size=ROWS).round(4) for i in range(5)}
    ordinary |= {f"n{i}": draw.integers(100, size=ROWS) for i in range(2)}
    ordinary |= {f"c{i}": draw.choice(["red", "green", "blue"], ROWS) for i in range(2)}
    yield "5 of four-place decimals, 2 of small integers, 3 of labels", ordinary | label, "csv"
    times = draw.integers(10**12, size=ROWS).astype("datetime64[ms]")
    unique = {"name": [f"user{i}" for i in range(ROWS)], "time": times}
    yield "Unique names, timestamps, labels", unique | label, "csv"
    doubles = {f"x{i}": draw.normal(size=ROWS) for i in range(9)} | label
    yield "9 of distinct 17-digit doubles, 1 of labels", doubles, "csv"
    yield "The same", doubles, "parquet"


def seconds(read, path):
    start = time.perf_counter()
    read(path)
    return time.perf_counter() - start


def stray_space(times):
    book = openpyxl.Workbook()
    for row in ["x", "y"], [1, "a"], [2, "b"]:
        book.active.append(row)
    book.active.cell(1_048_576, 95 * times, " ")
    book.save(file := BytesIO())
    return lambda: dtprob.read_table(BytesIO(file.getvalue()))


def sparse_fit(times):
    X = sparse.eye(5_000 * times, 50_000, format="csr")
    return lambda: dtprob.Dataset.from_arrays(X, np.arange(X.shape[0]) % 2)


def sparse_predict(times):
    tree = dtprob.cart(dtprob.Dataset.from_arrays(sparse.eye(2, 50_000), ["a", "b"]))
    X = sparse.eye(5_000 * times, 50_000, format="csr")
    return lambda: tree.predict(X)


def categorical_arrays(times):
    X = {f"c{i}": [0, 1] for i in range(20_000 * times)}
    return lambda: dtprob.Dataset.from_arrays(X, ["a", "b"], categorical=list(X))


def categorical_file(times):
    names = [f"c{i}" for i in range(20_000 * times)]
    text = "\n".join(",".join(row) for row in (names, "0" * len(names), "1" * len(names)))
    return lambda: dtprob.read_table(BytesIO(text.encode()), categorical=names)


SIZES = {
    "A workbook with a stray space at CQ1048576": stray_space,
    "A sparse 5,000 x 50,000 matrix, to fit": sparse_fit,
    "The same, to predict": sparse_predict,
    "`categorical=` with 20,000 names, for arrays": categorical_arrays,
    "The same, for a file": categorical_file,
}


def cost(make, times):
    """The CPU time, and the peak memory of the whole process, which must be a fresh one."""
    job, note = make(times), ""
    start = time.process_time()
    try:
        job()
    except dtprob.LimitError:
        note = "refused, "
    taken, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 0 if note else taken, f"{note}{taken:.2f} s, {peak / 1e3:.0f} MB"


def sizes():
    print("| Input | At that size | At ten times it | Ratio of times |\n" + "| --- " * 4 + "|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, make in SIZES.items():
            (small, one), (large, ten) = pool.map(cost, [make, make], [1, 10])
            ratio = f"{large / small:.0f}" if small else "-"
            print(f"| {name} | {one} | {ten} | {ratio} |", flush=True)


def speed():
    import pandas as pd
    import polars as pl

    print("| Columns | File | Seconds | Times pandas' time |\n| --- | --- | --- | --- |")
    for name, columns, kind in tables():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table")
            getattr(pl.DataFrame(columns), f"write_{kind}")(path)
            own, peer = seconds(dtprob.read_table, path), seconds(getattr(pd, f"read_{kind}"), path)
            size = f"{kind}, {path.stat().st_size / 1e6:.0f} MB"
        print(f"| {name} | {size} | {own:.1f} | {own / peer:.0f} |", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["sizes", "speed"]:
        {"sizes": sizes, "speed": speed}[part]()
