"""The TABLE argument, and the options that say how to read it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from dtprob import datasets
from dtprob.data import Column, Dataset
from dtprob.data.files import read_table
from dtprob.model import Feature

F = TypeVar("F", bound=Callable[..., Any])


def file_options(command: F) -> F:
    """Adds the options about the file itself. They arrive as keywords for `load_columns`."""
    return command


def table_options(command: F) -> F:
    """Adds `file_options` and the columns' roles. They arrive as keywords for `load_table`."""
    for option in (
        click.option("--weights", metavar="COLUMN", help="A column of row weights."),
        click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out."),
        click.option("--categorical", metavar="COLUMN", multiple=True, help="Read as categories."),
        click.option("--target", metavar="COLUMN", help="What to predict. Default: the last."),
    ):
        command = option(command)
    return file_options(command)


def load_table(table: str, **options: Any) -> Dataset:
    """The table that a TABLE argument names."""
    bundled = table in datasets.NAMES and not Path(table).is_file()
    return read_table(datasets.path(table) if bundled else table, **options)


def load_columns(table: str, features: Sequence[Feature], **options: Any) -> list[Column]:
    """These features' columns, for prediction: every row, and no target needed."""
    data = load_table(table, **options)
    return [*data.features, data.target]
