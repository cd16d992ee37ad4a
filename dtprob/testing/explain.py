"""From a failure to a `Counterexample`, with its table and its script."""

import importlib.util
from textwrap import indent, wrap
from typing import Any

from dtprob.formats.text import to_rules
from dtprob.learn.learners import cart
from dtprob.oracle import PROFILES
from dtprob.spec.criteria import Criterion
from dtprob.testing.counterexample import Counterexample
from dtprob.testing.examiner import Examiner
from dtprob.testing.hunt import Failure
from dtprob.testing.source import Program
from dtprob.testing.stated import CRITERIA
from dtprob.testing.table import Table


def table_text(table: Table) -> str:
    """The table in aligned columns. A missing value is a question mark.

    >>> print(table_text(Table(((0.5, None),), (False,), (0, 1))))
     x0  y
    0.5  0
      ?  1
    """
    named: dict[str, Any] = dict(zip(table.names, table.columns, strict=True)) | {"y": table.y}
    named |= {"weight": table.weights} if table.weights else {}
    columns = [[name, *("?" if x is None else str(x) for x in c)] for name, c in named.items()]
    padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join(map("  ".join, zip(*padded, strict=True)))


def _script(failure: Failure, examine: Examiner, found: str, expected: str) -> str:
    program, table, profile = Program(), failure.table, examine.profile
    remarks = wrap(f"Found: {found}", 96) + wrap(f"Right: {expected}", 96)
    fit = examine.learner.script(program, table, failure.task)
    named = profile.name if profile and PROFILES.get(profile.name) == profile else profile
    options = {
        k: x if isinstance(x, (str, int, Criterion)) else x and str(x)
        for k, x in examine.options.items()
    }
    settings = {
        "task": failure.task,
        "profile": named,
        "options": options,
        "strict": examine.strict,
    }
    check = Program()  # its imports stay inside the `if`, so that the rest runs without dtprob
    keywords = [f"{name}={check.expression(x)}" for name, x in settings.items() if x]
    find_spec = program.expression(importlib.util.find_spec)
    lines = [
        f"X = {table.rows!r}",
        f"y = {list(table.y)!r}",
        f"weights = {table.weights and list(table.weights)!r}",
        *fit,
        indent("\n".join(remarks), "# "),
        "",
        f'if {find_spec}("dtprob"):  # then fail for as long as the fault is there',
        indent(f"from dtprob.testing import check_table\n{check.preamble()}".strip(), "    "),
        "",
        f"    check_table({', '.join(['learner, X, y, weights', *keywords])})",
    ]
    return "\n".join([program.preamble(), "", *lines, ""])


def counterexample(failure: Failure, examine: Examiner) -> Counterexample:
    """The failure as a user sees it."""
    fault, data = failure.fault, failure.table.data
    shown, expected = table_text(failure.table), fault.expected
    if failure.change and failure.legal:
        shown += f"\nIt was right {failure.change.before}:\n{table_text(failure.legal)}"
    if fault.law == "no_crash":
        rules = to_rules(cart(data, CRITERIA[failure.task][0])).splitlines()
        expected += f"; CART with no limits gives: {'; '.join(rules)}"
    script = _script(failure, examine, fault.found, expected)
    return Counterexample(failure.law, fault.kind, data, shown, fault.found, expected, script)
