"""The hunt: many tables, and for each law and kind of fault the smallest that shows it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from attrs import define, evolve, field, frozen

from dtprob.testing.abilities import Abilities
from dtprob.testing.examiner import Examiner, Fault, Outcome
from dtprob.testing.laws import JUDGED, Change
from dtprob.testing.recipes import Seeded, Shape, make_table
from dtprob.testing.shrink import complexity, shrinking, simpler_tables
from dtprob.testing.table import Table

_SIZES = ((2, 5), (3, 8), (4, 8), (1, 6), (5, 12), (3, 8), (6, 10), (10, 24))

_MAX_CATEGORIES = 6  # so that a learner may try every partition of them

_SMALL_ENOUGH = 4
"""A failure of more rows than this may be stuck in a corner, so others like it are shrunk too."""

_MAX_ATTEMPTS = 5
_MAX_HANGS = 2  # while shrinking; each one costs a whole timeout


@frozen
class Failure:
    """A fault on a table. For an invariance, `legal` is its twin, on which the learner passed."""

    fault: Fault
    task: str
    table: Table
    change: Change | None = None
    legal: Table | None = None

    @property
    def law(self) -> str:
        return self.change.law if self.change else self.fault.law


def tables(able: Abilities, numbers: Sequence[str], seed: int) -> Iterator[tuple[Table, str]]:
    """Tables without end. Each awkward input is in only some, so that one cannot hide another."""
    choices = Seeded(Random(seed))
    while True:
        task, (least, most) = choices.pick(able.tasks), choices.pick(_SIZES)
        takes = able.takes[task]
        kinds = [kind for kind in ("numbers", "numbers", "categories") if kind in takes]
        chosen = {choices.pick(kinds), choices.pick(kinds)}
        scale = choices.pick((1, able.scale, able.scale))
        shape = Shape(
            task=task,
            min_rows=least * scale,
            max_rows=most * scale,
            max_ids=_MAX_CATEGORIES,
            numeric="numbers" in chosen,
            categorical="categories" in chosen,
            missing="missing" in takes and choices.pick((False, False, True)),
            weights="weights" in takes and choices.pick((False, False, True)),
            numbers=tuple(numbers),
        )
        table = make_table(choices, shape)
        if table.weights and "zero_weights" not in takes:
            table = evolve(table, weights=tuple(w or 1 for w in table.weights))
        yield table, task


@define
class Hunt:
    """What has been tried and found so far."""

    examine: Examiner
    able: Abilities
    laws: tuple[str, ...]
    changes: list[Change]
    examined: Counter[str] = field(factory=Counter)
    """For each law, the number of tables on which it was put to the test."""
    failures: dict[tuple[str, str], Failure] = field(factory=dict)
    unexamined: tuple[str, Table] | None = None
    """The first reason why an answer could not be judged."""
    has_split: bool = False
    crashes: int = 0
    stopped: bool = False
    _attempts: Counter[tuple[str, str]] = field(factory=Counter)
    _turn: int = 0

    def allows(self, table: Table, task: str) -> bool:
        """Whether the learner claims to take this table."""
        weights = table.weights or [1] * len(table)
        counted = [i for i, weight in enumerate(weights) if weight]
        if len({table.y[i] for i in counted}) < 2 and "one_class" not in self.able.takes[task]:
            return False
        # Some libraries leave out a row that has no feature, and then would have none.
        return any(column[i] is not None for column in table.columns for i in counted)

    def try_table(self, table: Table, task: str) -> None:
        """Put one table to the basic laws, and to the next invariance in turn."""
        if not self.allows(table, task):
            return
        outcome = self._observe(table, task)
        self.examined["no_crash"] += 1
        if not (outcome.crash or outcome.unsupported):
            self.examined["audit" if outcome.trees else "legal_predictions"] += 1
        self._basic(table, task, outcome)
        suited = [change for change in self.changes if change.task in (None, task)]
        if suited and not self.stopped:
            self._turn += 1
            self._invariance(table, task, suited[self._turn % len(suited)])

    def _observe(self, table: Table, task: str) -> Outcome:
        outcome = self.examine(table, task)
        self.has_split |= outcome.has_split
        self.stopped |= bool(outcome.crash and outcome.crash.fatal)
        if outcome.unsupported:
            self.unexamined = self.unexamined or (outcome.unsupported, table)
        self.crashes += bool(outcome.crash)
        return outcome

    def _basic(self, table: Table, task: str, outcome: Outcome) -> None:
        # A learner may show its tree on some tables and not on others.
        laws = {*self.laws, *(() if JUDGED.isdisjoint(self.laws) else JUDGED)}
        for fault in {fault.kind: fault for fault in outcome.faults[::-1]}.values():
            if fault.law in laws:
                self._record(table, Failure(fault, task, table))

    def _invariance(self, table: Table, task: str, change: Change) -> None:
        before, after = change.pair(table)
        if before == after:
            return
        if not (outcome := self._observe(before, task)).is_legal:
            if before is not table:
                self._basic(before, task, outcome)
            return
        outcome = self._observe(after, task)
        self.examined[change.law] += not outcome.unsupported
        if outcome.faults:
            self._record(table, Failure(outcome.faults[0], task, after, change, before))

    def _again(self, source: Table, like: Failure) -> Failure | None:
        """The failure of the same law and kind that comes of another table, if there is one."""
        before, after = like.change.pair(source) if like.change else (None, source)
        if not self.allows(after, like.task):
            return None
        fault = self.examine(after, like.task).fault(like.fault.kind)
        if fault is None or (before and not self.examine(before, like.task).is_legal):
            return None
        return evolve(like, fault=fault, table=after, legal=before)

    def _record(self, source: Table, failure: Failure) -> None:
        key = failure.law, "" if failure.change else failure.fault.kind
        best = self.failures.get(key)
        attempts = 1 if failure.change else _MAX_ATTEMPTS
        if best and (len(best.table) <= _SMALL_ENOUGH or self._attempts[key] >= attempts):
            return
        self._attempts[key] += 1
        first, hangs = failure, 0

        def simpler(table: Table) -> Iterator[Table]:
            for candidate in simpler_tables(table):
                if hangs < _MAX_HANGS:
                    yield candidate

        def fails(table: Table) -> bool:
            nonlocal hangs
            found = self._again(table, first)
            tried = first.change.pair(table)[1] if first.change else table
            hangs += self.allows(tried, first.task) and bool(
                self.examine(tried, first.task).fault("hang")
            )
            return found is not None

        for smaller in shrinking(source, simpler, fails):
            failure = self._again(smaller, first) or failure
        if best is None or complexity(failure.table) < complexity(best.table):
            self.failures[key] = failure
