"""What a learner can be given. Its profile sets the bounds, and easy tables settle the rest."""

from __future__ import annotations

import re
from collections.abc import Iterable

from attrs import define, evolve, frozen

from dtprob.errors import unknown
from dtprob.oracle import Profile
from dtprob.testing.examiner import Examiner, Outcome
from dtprob.testing.recipes import TASKS
from dtprob.testing.stated import CRITERIA
from dtprob.testing.table import Table

INPUTS = (
    "numbers",
    "categories",
    "missing",
    "weights",
    "zero_weights",
    "one_class",
    "text_classes",
)
"""The inputs that not every learner takes. "one_class" is a target with just one value."""

MAX_SCALE = 32
"""Tables grow by up to this factor for a learner that splits only large nodes."""

CLASSIFICATION, REGRESSION = TASKS

_TARGETS = {
    CLASSIFICATION: (0, 0, 0, 1, 1, 1, 1, 1),
    REGRESSION: (0.5, 1.5, 2.5, 4.5, 20.5, 20.5, 20.5, 20.5),
}
_ALIKE = (4, 5, 6)  # rows of an easy table that have one target
_REFUSALS = ("ValueError", "TypeError", "NotImplementedError", "DataError", "error")


def easy_table(task: str, categorical: bool = False, scale: int = 1) -> Table:
    """Eight rows, `scale` times over, with one clear split. The mean on its left is no target."""
    x = tuple("aaaabbbb") if categorical else (0, 0, 0, 0, 1, 1, 1, 1)
    return Table((x * scale,), (categorical,), _TARGETS[task] * scale)


@frozen
class Abilities:
    """The tasks and inputs on which a learner will be examined."""

    tasks: tuple[str, ...]
    inputs: frozenset[str]
    scale: int
    """How many times larger than usual a table must be before the learner splits it."""
    profile: Profile
    shows_tree: bool
    first: tuple[tuple[Table, str], ...]
    """The tables and tasks to begin with."""


@define
class _Probe:
    """Tries easy tables. After a hang it tries no more, and the hunt starts from that table."""

    examine: Examiner
    hung: tuple[Table, str] | None = None

    def __call__(self, table: Table, task: str) -> Outcome:
        outcome = self.examine(*(self.hung or (table, task)))
        if outcome.fault("hang"):
            self.hung = self.hung or (table, task)
        return outcome

    def needs_categories(self, task: str) -> bool:
        return (
            bool(self(easy_table(task), task).crash)
            and not self(easy_table(task, True), task).crash
        )

    def easy(self, task: str) -> Outcome:
        return self(easy_table(task, self.needs_categories(task)), task)

    def stated_task(self, task: str) -> str | None:
        """The task of the criterion that the learner names when it is asked to do `task`."""
        outcome = self.easy(task)
        options = outcome.trees[0].options if outcome.trees else self.examine.options
        criterion = options.get("criterion") or self.examine.profile_of(outcome).defaults.criterion
        return next((task for task in TASKS if criterion in CRITERIA[task]), None)

    def does(self, task: str) -> bool:
        outcome = self.easy(task)
        numbers = (y for y in outcome.predictions if not (y is None or isinstance(y, str)))
        averages = any(y not in _TARGETS[task] for y in numbers)
        apparent = self.stated_task(task) or (REGRESSION if averages else CLASSIFICATION)
        accepted = getattr(self.examine.profile_of(outcome).accepts, task)
        return not outcome.crash and accepted and apparent == task

    def tasks(self) -> tuple[str, ...]:
        learner = self.examine.learner
        names = " ".join(kind.__name__ for kind in type(learner.given).__mro__)
        if ("Classifier" in names) != ("Regressor" in names):
            return (CLASSIFICATION if "Classifier" in names else REGRESSION,)
        found = tuple(filter(self.does, TASKS))
        # The median of some classes passes for a class. A command is told which is wanted.
        if found == TASKS and not (self.stated_task(CLASSIFICATION) or learner.is_told_task):
            return (REGRESSION,)
        return found or (self.stated_task(REGRESSION) or CLASSIFICATION,)


@frozen
class _Inputs:
    """Which inputs a learner takes, found by changing a table that it has answered."""

    probe: _Probe
    task: str
    easy: Table
    profile: Profile
    shows_tree: bool

    @property
    def promised(self) -> bool:
        """A library's profile says what it takes. The textbook's only says what can be judged."""
        return bool(self.profile.versions)

    def _takes(self, table: Table, promised: bool = False) -> bool:
        """Where the input was promised, only a plain refusal excuses a crash."""
        crash = self.probe(table, self.task).crash
        return not crash or ((promised or self.promised) and crash.kind not in _REFUSALS)

    def numbers(self) -> bool:
        return not self.easy.categorical[0] and (
            self.profile.accepts.numbers or not self.categories()
        )

    def categories(self) -> bool:
        has_rules = self.shows_tree or self.probe.examine.profile or self.easy.categorical[0]
        accepted = self.profile.accepts.categories and bool(has_rules)
        return accepted and self._takes(easy_table(self.task, True))

    def missing(self) -> bool:
        gaps = self.easy.with_column(0, (*self.easy.columns[0][:-1], None))
        if not (self.profile.accepts.missing and self._takes(gaps)):
            return False
        if not self.shows_tree:  # a row that is shared among leaves has no one leaf's prediction
            return self.promised and self.profile.missing == "both_sides"
        # Code that never thought of missing values may survive them, but not say where they go.
        trees = self.probe(gaps, self.task).trees
        tests = [node.question for tree in trees for node in tree.nodes if node.question]
        return self.promised or not tests or tests[0].missing is not None

    def weights(self) -> bool:
        has_place = self.probe.examine.learner.takes_weights
        heavy = evolve(self.easy, weights=(1, 1, 1, 9, 1, 1, 1, 1) * (len(self.easy) // 8))
        if has_place is False or not (
            self.profile.accepts.weights and self._takes(heavy, bool(has_place))
        ):
            return False
        one, other = (self.probe(table, self.task) for table in (heavy, self.easy))
        return bool(has_place) or self.promised or one.answer != other.answer

    def zero_weights(self) -> bool:
        light = evolve(self.easy, weights=(0, *[1] * (len(self.easy) - 1)))
        return self.profile.accepts.zero_weights and self.weights() and self._takes(light, True)

    def one_class(self) -> bool:
        """As in scikit-learn's own checks, a learner may refuse such a table if it says why."""
        crash = self.probe(self.easy.take(_ALIKE), self.task).crash
        return not (crash and crash.kind in _REFUSALS and re.search("class|label", str(crash)))

    def text_classes(self) -> bool:
        if self.task != CLASSIFICATION:
            return False
        return self._takes(evolve(self.easy, y=tuple("ny"[y] for y in self.easy.y)))


def abilities(examine: Examiner, task: str | None, inputs: Iterable[str] | None) -> Abilities:
    """What to give the learner, unless `task` or `inputs` say."""
    if task is not None and task not in TASKS:
        raise unknown("task", task, TASKS)
    named = set() if inputs is None else {inputs} if isinstance(inputs, str) else set(inputs)
    if odd := named - set(INPUTS):
        raise unknown("input", min(odd), INPUTS)
    probe = _Probe(examine)
    tasks = probe.tasks() if task is None else (task,)
    task, scale = tasks[0], 1
    outcome, categorical = probe.easy(task), probe.needs_categories(task)
    profile, shows_tree = examine.profile_of(outcome), bool(outcome.trees or outcome.crash)
    while not (outcome.has_split or outcome.faults) and scale < MAX_SCALE:
        scale *= 2
        outcome = probe(easy_table(task, categorical, scale), task)
    easy = easy_table(task, categorical, scale)
    if inputs is None:
        takes = _Inputs(probe, task, easy, profile, shows_tree)
        named = {"one_class"} if outcome.crash else {n for n in INPUTS if getattr(takes, n)()}
    if not named & {"numbers", "categories"}:
        named.add("categories" if categorical else "numbers")
    if "zero_weights" in named:
        named.add("weights")
    first = (probe.hung or (easy, task), (easy.take(_ALIKE), task))
    return Abilities(tasks, frozenset(named), scale, profile, shows_tree, first)
