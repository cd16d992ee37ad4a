"""The TABLE argument, and the options that say how to read it."""

import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from dtprob import datasets
from dtprob.data import Column, Dataset
from dtprob.errors import DataError, unknown
from dtprob.read import Source, read_columns, read_table
from dtprob.read.options import CASES, DATE_ORDERS, DECIMALS
from dtprob.tree import Feature

F = TypeVar("F", bound=Callable[..., Any])


def _option(name: str, takes: str | Sequence[str], text: str, multiple: bool = False) -> Any:
    """An option that `takes` one of some choices, or else any value of the named sort."""
    if not isinstance(takes, str):
        return click.option(name, type=click.Choice(takes), help=text)
    sort = click.IntRange(0) if takes == "ROW" else str
    return click.option(name, metavar=takes, type=sort, multiple=multiple, help=text)


_ROLES = (
    _option("--target", "COLUMN", "What to predict. Default: the last column."),
    _option("--categorical", "COLUMN", "Read as categories.", multiple=True),
    _option("--ignore", "COLUMN", "Leave a column out.", multiple=True),
    _option("--weights", "COLUMN", "A column of row weights."),
)
_FILE = (
    _option("--numeric", "COLUMN", "Read as numbers, past a unit or leading zeros.", multiple=True),
    _option("--missing", "TEXT", "One more text that means no value.", multiple=True),
    _option("--keep", "TEXT", "Take a text such as NA as an ordinary value.", multiple=True),
    _option("--case", CASES, "For labels that differ only in letter case."),
    _option("--decimal", DECIMALS, "The decimal mark, for numbers like 1.234."),
    _option("--date-order", DATE_ORDERS, "For dates like 01/02/2024."),
    _option("--header-row", "ROW", "The row of column names; 0 if there is none."),
    _option("--skip-rows", "ROW", "Leave a row out.", multiple=True),
    _option("--sheet", "NAME", "The sheet of a workbook."),
    _option("--separator", "CHARACTER", "What divides the cells; 'tab' for a tab."),
    _option("--encoding", "NAME", "The encoding of a text file, such as cp1251."),
)


def _with(options: Sequence[Any], command: F) -> F:
    for option in reversed(options):
        command = option(command)
    return command


def file_options(command: F) -> F:
    """Adds the options about the file itself. They arrive as keywords for `load_columns`."""
    return _with(_FILE, command)


def table_options(command: F) -> F:
    """Adds `file_options` and the columns' roles. They arrive as keywords for `load_table`."""
    return _with(_ROLES + _FILE, command)


def _source(table: str) -> Source:
    """A file of the same name comes before a bundled table."""
    if table == "-":
        return sys.stdin.buffer
    if table in datasets.NAMES and not Path(table).is_file():
        return datasets.path(table)
    if table.isalpha() and not Path(table).exists():
        raise DataError(f"{table}: no such file; {unknown('bundled table', table, datasets.NAMES)}")
    return table


def load_table(table: str, **options: Any) -> Dataset:
    """The table that a TABLE argument names."""
    return read_table(_source(table), **options)


def load_columns(
    table: str, features: Sequence[Feature], untested: Iterable[str] = (), **options: Any
) -> list[Column]:
    """These features' columns, for prediction: every row, and no target needed.

    `untested` names the tree's other features. See `read_columns`.
    """
    kinds = {feature.name: feature.kind for feature in features}
    return read_columns(_source(table), kinds, untested, **options)
