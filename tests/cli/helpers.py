from click.testing import CliRunner

from dtprob.cli import main


def run(line, text=None, status=0):
    result = CliRunner().invoke(main, line.split(), input=text, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
