"""Checking anyone's entropy, Gini or mutual information function against exact values."""

import math
import numbers
from collections.abc import Callable, Iterator
from fractions import Fraction
from random import Random
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from dtprob import measures
from dtprob.errors import DataError, checked_name
from dtprob.exact import Bits, Number, Quotient
from dtprob.testing.calls import Crash, example_count, guarded, required_parameters
from dtprob.testing.counterexample import Counterexample
from dtprob.testing.recipes import Seeded, make_contingency_table, make_counts
from dtprob.testing.shrink import shrinking
from dtprob.testing.source import Program

Counts: TypeAlias = tuple[tuple[int, ...], ...]
"""A contingency table. A measure of one distribution has one row."""

MEASURES = {
    "entropy": ("entropy",),
    "gini": ("gini",),
    "mutual_information": ("mutual", "gain"),
}
"""Each measure, with the words by which a function's name gives it away."""

FORMS = ("counts", "probabilities", "labels")

_PLACES = 60  # the exact value is rounded to this many decimals before the error is taken
_MAX_LABELS = 1000  # for each count, where counts are spelled out as labels


@frozen
class MeasureReport:
    """The worst absolute error that a function made, and where."""

    measure: str
    examples: int
    worst_error: float
    worst_input: list[Any]

    def __str__(self) -> str:
        return (
            f"{self.measure}: worst error {self.worst_error:.2g} "
            f"in {self.examples} examples, at {self.worst_input}"
        )


@frozen
class _Trial:
    """One call. `kind` is None if it went well."""

    counts: Counts
    kind: str | None
    found: str
    error: float = math.inf


@frozen
class _Subject:
    function: Callable[..., Any]
    measure: str
    takes: str
    base: Number
    tolerance: float
    strict: bool

    @property
    def is_joint(self) -> bool:
        return self.measure == "mutual_information"

    def shown(self, counts: Counts) -> list[Any]:
        return [list(row) for row in counts] if self.is_joint else list(counts[0])

    def arguments(self, counts: Counts) -> list[list[Any]]:
        if self.takes == "labels":
            pairs = [
                (a, y) for a, row in enumerate(counts) for y, n in enumerate(row) for _ in range(n)
            ]
            return [list(side) for side in zip(*pairs, strict=True)][0 if self.is_joint else 1 :]
        cells = np.array(self.shown(counts))
        return [(cells if self.takes == "counts" else cells / cells.sum()).tolist()]

    def exact(self, counts: Counts) -> Fraction | Bits | Quotient:
        if self.is_joint:
            return measures.mutual_information(counts, base=self.base)
        if self.measure == "gini":
            return measures.gini(counts[0])
        return measures.entropy(counts[0], self.base)

    def trial(self, counts: Counts) -> _Trial:
        try:
            value = guarded(lambda: self.function(*map(np.array, self.arguments(counts))))
        except Crash as crash:
            return _Trial(counts, crash.kind, str(crash))
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value.item()
        if not isinstance(value, (numbers.Real, Bits, Quotient)) or not math.isfinite(value):
            return _Trial(counts, "not_a_number", repr(value))
        number = value if isinstance(value, (Fraction, Bits, Quotient)) else Fraction(float(value))
        error = float(abs(round(number, _PLACES) - round(self.exact(counts), _PLACES)))
        if error > self.tolerance:
            return _Trial(counts, "wrong_value", f"{value}, an error of {error:.2g}", error)
        return _Trial(counts, "negative" if self.strict and number < 0 else None, str(value), error)

    def counterexample(self, trial: _Trial, worst: float) -> Counterexample:
        assert trial.kind is not None
        exact, program = self.exact(trial.counts), Program()
        right = f"{exact} = {float(exact)!r}" if exact != float(exact) else str(exact)
        found = trial.found
        if trial.kind == "wrong_value":
            found += f" (the worst error seen was {worst:.2g})"
            if math.isclose(trial.error, float(exact) * (1 - math.log(2))) and self.base == 2:
                found += "; if the function is meant to give nats, pass base=math.e"
        inputs = (program.call(np.array, cells) for cells in self.arguments(trial.counts))
        call = f"value = {program.expression(self.function)}({', '.join(inputs)})"
        test = f"abs(value - {float(exact)!r}) <= {self.tolerance}"
        law = _LAWS.get(trial.kind, "no_crash")
        claim = f"assert {'value >= 0' if law == 'non_negative' else test}, value"
        script = f"{program.preamble()}\n\n{call}\n# The exact value is {exact}.\n{claim}\n"
        data = self.shown(trial.counts)
        return Counterexample(law, trial.kind, data, f"counts: {data}", found, right, script)


_LAWS = {"wrong_value": "exact_value", "not_a_number": "exact_value", "negative": "non_negative"}


def _simpler(counts: Counts) -> Iterator[Counts]:
    def changes() -> Iterator[Counts]:
        for i in range(len(counts)):
            yield counts[:i] + counts[i + 1 :]
        for j in range(len(counts[0])):
            yield tuple(row[:j] + row[j + 1 :] for row in counts)
        yield tuple(tuple(-(-n // 2) for n in row) for row in counts)
        for i, row in enumerate(counts):
            for j, n in enumerate(row):
                for less in (less for less in (1, 2, n // 2, n - 1) if 0 < less < n):
                    yield (*counts[:i], (*row[:j], less, *row[j + 1 :]), *counts[i + 1 :])

    return (changed for changed in changes() if any(map(any, changed)))


def _measure_of(function: Callable[..., Any]) -> str:
    name = getattr(getattr(function, "func", function), "__name__", "").lower()
    named = [measure for measure, words in MEASURES.items() if any(w in name for w in words)]
    if len(named) != 1:
        raise DataError(f"say which measure the function computes: {', '.join(MEASURES)}")
    return named[0]


def check_measure(
    function: Callable[..., Any],
    measure: str | None = None,
    *,
    takes: str | None = None,
    base: Number = 2,
    tolerance: float = 1e-9,
    strict: bool = False,
    max_examples: int = 300,
    seed: int = 0,
) -> MeasureReport:
    """Compare `function` with the exact "entropy", "gini" or "mutual_information".

    The measure is read from the function's name unless given. The function `takes` a NumPy array
    of "counts" (the default), "probabilities" or "labels". For mutual information the array is a
    contingency table, and labels are two arrays, as is assumed of a function with two arguments.

    Raises `Counterexample` if the function crashes, or is off by more than `tolerance`, or, with
    `strict`, is below zero by any amount. Otherwise returns the worst error.

    >>> check_measure(lambda n: 1 - ((n / n.sum()) ** 2).sum(), "gini").worst_error < 1e-15
    True
    """
    measure = _measure_of(function) if measure is None else measure
    checked_name("measure", measure, MEASURES)
    if takes is None:
        takes = "labels" if len(required_parameters(function)) == 2 else "counts"
    checked_name("form of input", takes, FORMS)
    max_examples = example_count(max_examples)
    if not 0 <= tolerance < math.inf:
        raise DataError("tolerance must be a number from 0 up")
    subject = _Subject(function, measure, takes, base, tolerance, strict)
    choices, most = Seeded(Random(seed)), _MAX_LABELS if takes == "labels" else 10**6

    def example() -> Counts:
        if subject.is_joint:
            return tuple(map(tuple, make_contingency_table(choices, max_count=most)))
        return (tuple(make_counts(choices, max_count=most)),)

    trials = []
    for _ in range(max_examples):
        trials.append(subject.trial(example()))
        if trials[-1].kind == "hang":
            raise subject.counterexample(trials[-1], math.inf)
    if failed := next((trial for trial in trials if trial.kind), None):
        steps = shrinking(failed.counts, _simpler, lambda c: subject.trial(c).kind == failed.kind)
        smallest = subject.trial([failed.counts, *steps][-1])
        errors = [t.error for t in [*trials, smallest] if t.error < math.inf]
        raise subject.counterexample(smallest if smallest.kind else failed, max(errors, default=0))
    worst = max(trials, key=lambda trial: trial.error)
    return MeasureReport(measure, len(trials), worst.error, subject.shown(worst.counts))
