"""Running one fit through each engine, and code in a new process."""

import os
import subprocess
import sys

from dtprob import DtprobError, fit
from tests.support import ROOT


def python(code, cwd=ROOT, check=True, **environment):
    """With `check`, it must succeed with no note, such as that it fell back to the plain path."""
    command = [sys.executable, "-c", code]
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    assert not check or (done.returncode, done.stderr) == (0, ""), done.stderr
    return done


def outcome(data, rules, engine):
    """Everything that must not depend on the engine."""
    try:
        tree = fit(data, rules, engine)
    except DtprobError as error:
        return type(error), str(error)
    return tree, tree.approximations


def agree(data, rules):
    return outcome(data, rules, "compiled") == outcome(data, rules, "plain")
