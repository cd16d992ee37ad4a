"""`dtprob fit`."""

from pathlib import Path
from typing import Any

import click

import dtprob
from dtprob.cli.learner import Recipe, learner_options
from dtprob.cli.output import emit, note, progress_bar, refuse_overwrite
from dtprob.cli.summaries import table_notes, tree_notes, validation_text
from dtprob.cli.tables import load_table, table_options
from dtprob.errors import DataError

TREE_FORMATS = ("text", "rules", "json", "dot", "sql", "svg", "png")
STEP_FORMATS = ("text", "markdown", "latex")
SUFFIXES = {
    ".json": "json",
    ".dot": "dot",
    ".gv": "dot",
    ".sql": "sql",
    ".svg": "svg",
    ".png": "png",
    ".md": "markdown",
    ".tex": "latex",
    ".txt": "text",
}
UNWRITTEN = (".csv", ".docx", ".gif", ".html", ".jpeg", ".jpg", ".pdf", ".pkl", ".xlsx")
"""Names that promise a format which plain text would not be."""


def _format(given: str | None, output: Path | None, steps: bool) -> str:
    suffix = output.suffix.lower() if output else ""
    if not given and suffix in UNWRITTEN:
        raise DataError(f"{output}: fit cannot write {suffix}; it writes {', '.join(SUFFIXES)}")
    name = given or SUFFIXES.get(suffix, "text")
    if steps and name not in STEP_FORMATS:
        raise DataError(f"--steps writes text, markdown or latex, not {name}")
    if not steps and name not in TREE_FORMATS:
        raise DataError(f"{name} is a format for --steps; add that, or choose another --format")
    if name == "png" and output is None:
        raise DataError("a PNG needs a file; add -o tree.png")
    return name


def _format_options(name: str, fold: int | None, sql_missing: str | None) -> dict[str, object]:
    if fold is not None and name not in ("dot", "svg", "png"):
        raise DataError("--fold is for pictures; --max-depth limits the tree itself")
    if sql_missing and name != "sql":
        raise DataError("--sql-missing is for --format sql")
    given = {"max_depth": fold, "missing": sql_missing}
    return {key: value for key, value in given.items() if value is not None}


@click.command("fit")
@click.argument("table")
@learner_options
@click.option("--cv", type=click.IntRange(2), metavar="K", help="Cross-validate in K folds.")
@click.option(
    "--format",
    "format_",
    type=click.Choice(list(dict.fromkeys(TREE_FORMATS + STEP_FORMATS))),
    metavar="FORMAT",
    help="text, rules, json, dot, sql, svg or png; with --steps: text, markdown or latex. "
    "Default: by the name of the output file, else text.",
)
@click.option("--steps", is_flag=True, help="Show the working at each node, as a textbook does.")
@click.option("--fold", type=click.IntRange(0), metavar="DEPTH", help="Draw only to this depth.")
@click.option(
    "--sql-missing",
    type=click.Choice(["exact", "null"]),
    help="What SQL gives where id3 or c45 shares a missing value. Default: exact.",
)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Write to a file.")
@table_options
def command(
    table: str,
    cv: int | None,
    format_: str | None,
    steps: bool,
    fold: int | None,
    sql_missing: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """Grow a tree from TABLE and print it.

    \b
    Examples:
      dtprob fit weather
      dtprob fit loan --algorithm id3 --steps
      dtprob fit houses.csv --target price --ignore id --alpha 1se --cv 5
      dtprob fit loans.csv -o model.json
      dtprob fit loans.csv -o tree.svg
    """
    name = _format(format_, output, steps)
    format_options = _format_options(name, fold, sql_missing)
    refuse_overwrite(output, table)
    settings = {key: options.pop(key) for key in Recipe.OPTIONS}
    data = load_table(table, **options)
    recipe = Recipe.of(data, cv, **settings)
    with progress_bar("Fitting") as progress:
        tree = recipe.fit(data, progress)
    if steps:
        result = dtprob.to_steps(tree, data, format=name)
    else:
        result = getattr(dtprob, f"to_{name}")(tree, **format_options)
    scores = None
    if cv:
        with progress_bar("Cross-validating") as progress:
            scores = dtprob.cross_validate(data, recipe.fit, cv, recipe.seed, progress=progress)
    # A failure should be the only line on standard error, so the notes wait for a file's write.
    if output:
        emit(result, output)
    for line in (*table_notes(data, tree.is_classifier), *tree_notes(tree)):
        note(line)
    if not output:
        emit(result)
    if cv and scores:
        for_a_program = not output and name not in ("text", "rules")
        (note if for_a_program else emit)("\n" * (not output) + validation_text(scores, cv))
