"""Building a copy of the Coq development, and asking Coq about it."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support import ROOT

PROOFS = ROOT / "proofs"


class Rejected(Exception):
    """Coq did not accept a file."""


def _run(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
    if done.returncode:
        raise Rejected(done.stderr)
    return done.stdout


def sources(folder):
    return sorted(folder.rglob("*.v"))


def copy_sources(destination):
    """Copy no compiled file, so that a stale one cannot stand in for its source."""
    for source in [PROOFS / "Makefile", PROOFS / "_CoqProject", *sources(PROOFS)]:
        copy = destination / source.relative_to(PROOFS)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)


def make(folder):
    _run(["make"], folder)


def is_built(source):
    return source.with_suffix(".vo").exists()


def ask(folder, script):
    """What Coq prints for `script`, with the development in `folder` as the library Dtprob."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "Question.v").write_text(script, encoding="utf-8")
        return _run(["coqc", "-q", "-Q", folder, "Dtprob", "Question.v"], scratch)


def load_everything(folder):
    """The head of a script: every built file is loaded, and nothing printed is wrapped."""
    modules = [s.relative_to(folder).with_suffix("") for s in sources(folder) if is_built(s)]
    requires = "".join(f"Require Dtprob.{'.'.join(module.parts)}.\n" for module in modules)
    return requires + "Set Printing Width 1000000.\n"


def constants(folder):
    """Every theorem, lemma, definition and axiom that Coq's kernel holds, as File.name."""
    listing = ask(folder, load_everything(folder) + "Print Namespace Dtprob.")
    return re.findall(r"^([\w'.]+\.[\w']+):", listing, re.MULTILINE)
