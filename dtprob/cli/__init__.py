"""The `dtprob` command. Each subcommand is a module with a `command`, imported only when used."""

import sys
from importlib import import_module
from typing import Any

import click

from dtprob import __version__
from dtprob.errors import DtprobError

COMMANDS = ("fit", "gain", "predict", "audit", "certify", "check", "vectors")


class BadInput(click.ClickException):
    """One line on standard error, and exit status 2."""

    exit_code = 2


class Commands(click.Group):
    """Finds subcommands by name, and turns their errors into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"dtprob.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        # Status 1 means that a fault was found, so nothing else may end with it.
        try:
            return super().invoke(ctx)
        except DtprobError as error:
            raise BadInput(str(error)) from None
        except BrokenPipeError:
            sys.stdout = None  # or Python would complain of the same pipe on its way out
            ctx.exit(141)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise BadInput(f"{place}{error.strerror or error}") from None
        except KeyboardInterrupt:
            ctx.exit(130)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            click.echo(f"Error: dtprob itself failed: {error!r}", err=True)
            ctx.exit(70)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="dtprob")
def main() -> None:
    """Exact decision trees, and an oracle for everyone else's.

    TABLE is a file, - for standard input, or one of the bundled tables: animals, fish, loan,
    weather. Exit status 0 is success, 1 a fault found, 2 bad input.

    \b
    Examples:
      dtprob fit weather
      dtprob gain weather --exact
      dtprob fit loans.csv --target repaid -o model.json
      dtprob predict model.json new-loans.csv
      dtprob audit model.json loans.csv
    """
