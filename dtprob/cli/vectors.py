"""`dtprob vectors`: a JSON corpus for projects that cannot run Python in their tests."""

import json
from pathlib import Path

import click

from dtprob.cli.output import emit
from dtprob.testing.vectors import vectors


def _entry(key: str, value: object) -> str:
    """One case on each line, so that a corpus under version control has readable diffs."""
    if not isinstance(value, list):
        return f'"{key}": {json.dumps(value)}'
    cases = ",\n".join(map(json.dumps, value))
    return f'"{key}": [\n{cases}\n]'


@click.command("vectors")
@click.option("--count", default=200, show_default=True, help="Random cases of each sort.")
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same file.")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Write to this file.")
def command(count: int, seed: int, output: Path | None) -> None:
    """Write small tables with every best split and its exact value, as JSON.

    \b
    Example:
      dtprob vectors -o tests/dtprob-vectors.json
    """
    entries = ",\n".join(_entry(key, value) for key, value in vectors(count, seed).items())
    emit(f"{{\n{entries}\n}}", output)
