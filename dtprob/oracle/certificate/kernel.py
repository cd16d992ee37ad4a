"""Building the proofs once, and having Coq's kernel check a certificate."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from dtprob.errors import LimitError
from dtprob.oracle.adapters.programs import ProgramError

_HERE = Path(__file__).parent
SOURCES = _HERE / "proofs" if (_HERE / "proofs").is_dir() else _HERE.parents[2] / "proofs"
"""The proofs: inside the package in a wheel, and beside it in a checkout."""

_BUILD_SECONDS = 900

_HEAD = """\
(* A certificate from dtprob. Legal.v, among its proofs, says what the last theorem means.
   A feature's values are given by rank, and classes by number, from 0 in sorted order.
   To check it: make -C proofs && coqc -Q proofs Dtprob ThisFile.v *)

From Dtprob Require Import Check.
Open Scope Z_scope.
"""


def certificate(definitions: str, legal: bool) -> str:
    """A Coq file that proves the tree legal, or not legal, by running the checker."""
    negation, theorem = ("", "certified") if legal else ("~ ", "refuted")
    return (
        f"{_HEAD}\n{definitions}\n\n"
        f"Theorem verdict : {negation}legal the_rules the_rows the_tree.\n"
        f"Proof. apply {theorem}. vm_cast_no_check (eq_refl {str(legal).lower()}). Qed.\n"
    )


def accepts(source: str, seconds: float) -> bool:
    """Whether the kernel accepts a `certificate`. Any failure but the other verdict is an error."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        library = str(_built(scratch))
        (scratch / "Certificate.v").write_text(source, encoding="ascii")
        command = ["coqc", "-q", "-noglob", "-Q", library, "Dtprob", "Certificate.v"]
        done = _run(command, scratch, seconds)
    if '"check the_rules the_rows the_tree =' in " ".join(done.stderr.split()):
        return False
    _output(done)
    return True


def _run(command: list[str], folder: Path, seconds: float) -> subprocess.CompletedProcess[str]:
    if shutil.which(command[0]) is None:
        raise ProgramError(
            f"a certificate needs Coq 8.16, but {command[0]} is not on the PATH; "
            "on Debian, install the package coq"
        )
    try:
        return subprocess.run(
            command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise LimitError(f"Coq gave no verdict within the timeout of {seconds:g} s") from None


def _output(done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode:
        said = " ".join(done.stderr.split())[-300:] or f"exit status {done.returncode}"
        raise ProgramError(f"{done.args[0]} failed (the proofs are for Coq 8.16): {said}")
    return done.stdout


def _built(scratch: Path) -> Path:
    """A folder with the compiled checker: in the user's cache, or failing that in `scratch`."""
    sources = sorted(SOURCES.glob("*.v"))
    version = _output(_run(["coqc", "--version"], scratch, _BUILD_SECONDS))
    digest = hashlib.sha256(b"\0".join([version.encode(), *map(Path.read_bytes, sources)]))
    try:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
        folder = cache / "dtprob" / f"proofs-{digest.hexdigest()[:16]}"
        if (folder / "Check.vo").is_file():
            return folder
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
    except (OSError, RuntimeError):
        folder, draft = scratch / "proofs", Path(tempfile.mkdtemp(dir=scratch))
    try:
        _compile(sources, draft)
        with suppress(OSError):  # another process got there first
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder


def _compile(sources: list[Path], folder: Path) -> None:
    for source in sources:
        shutil.copyfile(source, folder / source.name)
    library = ["-Q", ".", "Dtprob"]
    needed = _output(_run(["coqdep", *library, "-sort", "Check.v"], folder, _BUILD_SECONDS))
    for name in needed.split():
        _output(_run(["coqc", "-q", "-noglob", *library, name], folder, _BUILD_SECONDS))
