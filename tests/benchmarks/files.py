"""`read_table` on a million rows, beside pandas: `python -m tests.benchmarks.files`."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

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


if __name__ == "__main__":
    print("| Columns | File | Seconds | Times pandas' time |\n| --- | --- | --- | --- |")
    for name, columns, kind in tables():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table")
            getattr(pl.DataFrame(columns), f"write_{kind}")(path)
            own, peer = seconds(dtprob.read_table, path), seconds(getattr(pd, f"read_{kind}"), path)
            size = f"{kind}, {path.stat().st_size / 1e6:.0f} MB"
        print(f"| {name} | {size} | {own:.1f} | {own / peer:.0f} |", flush=True)
