"""`dtprob certify`."""

from pathlib import Path
from typing import Any

import click

from dtprob.cli.audit import model_and_table
from dtprob.cli.output import emit, note
from dtprob.cli.tables import table_options
from dtprob.oracle import PROFILES, certify
from dtprob.oracle.certificate import TIMEOUT
from dtprob.oracle.certificate.kernel import SOURCES


@click.command("certify")
@click.argument("model", type=click.Path(path_type=Path, allow_dash=True))
@click.argument("table")
@click.option("--profile", type=click.Choice(list(PROFILES)), help="Default: the model's own.")
@click.option(
    "--timeout",
    type=float,
    default=TIMEOUT,
    metavar="SECONDS",
    help=f"How long Coq may take. Default: {TIMEOUT}.",
)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Keep the Coq file.")
@table_options
def command(
    model: Path,
    table: str,
    profile: str | None,
    timeout: float,
    output: Path | None,
    **options: Any,
) -> None:
    """Have Coq prove that MODEL is a legal tree for TABLE, or prove that it is not.

    MODEL is a JSON file, as for audit. The first run compiles the proofs. The exit status is 0 if
    the tree is legal, and 1 if it is not. It is 2 if the input is bad, Coq is not installed, or
    the tree is outside the rules that the checker covers.

    \b
    Examples:
      dtprob certify model.json loans.csv
      dtprob certify model.json loans.csv -o Loans.v
    """
    tree, data = model_and_table(model, table, output, options)
    certificate = certify(tree, data, profile=profile, timeout=timeout)
    if output:
        emit(certificate.source, output)
    (note if str(output) == "-" else emit)(str(certificate))
    if output:
        note(f"the proofs that the file needs are in {SOURCES}")
        if not (output.suffix == ".v" and output.stem.isidentifier()):
            note("coqc takes only a file whose name is one word and ends in .v")
    click.get_current_context().exit(0 if certificate.ok else 1)
