"""`--scan`, which leaves a table's rows in their files."""

from typing import Any

import click

import dtprob
from dtprob.cli.output import progress_bar
from dtprob.data import Kind
from dtprob.data.scanned import Scanned
from dtprob.errors import DataError
from dtprob.model import Tree

scan_option = click.option(
    "--scan", is_flag=True, help="Count in DuckDB, for Parquet or CSV files too large for memory."
)


def refuse_with_scan(**flags: Any) -> None:
    """Refuse any of these options that was given."""
    for name in (name for name, x in flags.items() if x not in (None, False, ())):
        raise DataError(f"--scan does not take --{name.replace('_', '-')}")


def scan_table(table: str, tree: Tree | None = None, **options: Any) -> Scanned:
    """The files that a TABLE argument names, by default read as a `tree`'s own table was."""
    if tree is not None:
        how = tree.reading
        own = {
            name: getattr(how, name) for name in ("missing", "keep", "case", "decimal", "weights")
        }
        own |= {"categorical": [f.name for f in tree.features if f.kind is Kind.CATEGORICAL]}
        given = {name: x for name, x in options.items() if x not in (None, ())}
        options = own | {"target": tree.target} | given
    with progress_bar("Reading") as progress:
        return dtprob.scan(table, progress=progress, **options)
