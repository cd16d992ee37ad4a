"""What `make` lets through and a finished proof must not have. Each gate lists its violations."""

import re

from tests.proofs import coq

# What the standard library builds its real numbers and its logarithm on.
CLASSICAL_REALS = {
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "Classical_Prop.classic",
    "FunctionalExtensionality.functional_extensionality_dep",
}


def unfinished(folder):
    """The lines that give up on a proof, as File.v:line."""
    return [
        f"{source.relative_to(folder).as_posix()}:{number}"
        for source in coq.sources(folder)
        for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1)
        if re.search(r"\b(Admitted|Admit|admit|give_up|Abort)\b", line)
    ]


def left_out(folder):
    """The files that `make` did not compile."""
    return [s.relative_to(folder).as_posix() for s in coq.sources(folder) if not coq.is_built(s)]


def assumptions(folder):
    """All that any constant rests on unproved: axioms, and checks that were switched off."""
    # Print Assumptions walks the library anew at each call, so one term mentions every constant.
    mentions = "".join(f"let _ := @Dtprob.{name} in\n" for name in coq.constants(folder))
    script = f"Definition everything := {mentions} tt.\nPrint Assumptions everything."
    printed = coq.ask(folder, coq.load_everything(folder) + script)
    headings = {"Axioms:", "Closed under the global context"}
    entries = [line for line in printed.splitlines() if line[:1].strip() and line not in headings]
    return {entry.split()[0] for entry in entries}


def foreign_assumptions(folder):
    return sorted(assumptions(folder) - CLASSICAL_REALS)
