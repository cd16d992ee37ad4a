"""Reading tables from files."""

import csv
from collections.abc import Iterable
from pathlib import Path

from dtprob.data.cells import to_column
from dtprob.data.dataset import Dataset
from dtprob.exact import parse_decimal


def read_table(
    path: str | Path,
    target: str | None = None,
    categorical: Iterable[str] = (),
    ignore: Iterable[str] = (),
    weights: str | None = None,
) -> Dataset:
    """A clean UTF-8 CSV file as a table. The target is the last column by default."""
    header, *rows = csv.reader(Path(path).read_text("utf-8").splitlines())
    columns = {}
    for name, cells in zip(header, zip(*rows, strict=True), strict=True):
        numbers = [parse_decimal(cell) for cell in cells]
        numeric = all(n is not None or not cell for n, cell in zip(numbers, cells, strict=True))
        values = numbers if numeric else [cell or None for cell in cells]
        columns[name] = to_column(name, values, name in categorical)
    y, w = columns.pop(target or header[-1]), columns.pop(weights) if weights else None
    return Dataset.from_columns([c for name, c in columns.items() if name not in ignore], y, w)
