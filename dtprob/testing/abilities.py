"""What a learner can be given. Its profile sets the bounds, and easy tables settle the rest."""

import re
from collections.abc import Iterable, Mapping

from attrs import evolve, frozen

from dtprob.errors import unknown
from dtprob.oracle import Profile
from dtprob.testing.examiner import Examiner
from dtprob.testing.probe import Probe
from dtprob.testing.recipes import CLASSIFICATION, MAX_SCALE, TASKS, easy_table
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

_ALIKE = (4, 5, 6)  # rows of an easy table that have one target
_REFUSALS = ("ValueError", "TypeError", "NotImplementedError", "DataError", "error")


@frozen
class Abilities:
    """The tasks and inputs on which a learner will be examined."""

    tasks: tuple[str, ...]
    unchecked: Mapping[str, str]
    """Each other task, with the reason."""
    takes: Mapping[str, frozenset[str]]
    """The inputs for each task."""
    scale: int
    """How many times larger than usual a table must be before the learner splits it."""
    profile: Profile
    shows_tree: bool
    first: tuple[tuple[Table, str], ...]
    """The tables and tasks to begin with."""

    @property
    def inputs(self) -> frozenset[str]:
        """Those that it takes for any task."""
        return frozenset().union(*self.takes.values())

    @property
    def partly(self) -> dict[str, str]:
        """Each input that it takes for one task but not for the other, with the one."""
        always = frozenset.intersection(*self.takes.values()) | {"text_classes"}
        return {name: task for task in self.tasks for name in sorted(self.takes[task] - always)}


@frozen
class _Inputs:
    """Which inputs a learner takes, found by changing a table that it has answered."""

    probe: Probe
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
        if (table, self.task) in self.probe.mishaps:
            return True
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
        """As in scikit-learn's own checks, an exception that says why is a refusal."""
        crash = self.probe(self.easy.take(_ALIKE), self.task).crash
        if crash is None or crash.kind not in _REFUSALS:
            return True
        return not (self.probe.examine.learner.is_told_task or re.search("class|label", str(crash)))

    def text_classes(self) -> bool:
        if self.task != CLASSIFICATION:
            return False
        return self._takes(evolve(self.easy, y=tuple("ny"[y] for y in self.easy.y)))


def _splittable(probe: Probe, task: str) -> Table:
    """The smallest easy table that the learner splits or gets wrong, or else the largest."""
    categorical, scale = probe.needs_categories(task), 1
    while True:
        outcome = probe(table := easy_table(task, categorical, scale), task)
        if outcome.has_split or outcome.faults or scale == MAX_SCALE:
            return table
        scale *= 2


def _taken(probe: Probe, task: str, easy: Table, named: set[str] | None) -> frozenset[str]:
    """The inputs for a task: those `named`, or else those that the learner takes."""
    if named is None:
        outcome = probe(easy, task)
        takes = _Inputs(probe, task, easy, probe.examine.profile_of(outcome), bool(outcome.trees))
        named = {"one_class"} if outcome.crash else {n for n in INPUTS if getattr(takes, n)()}
    if not named & {"numbers", "categories"}:
        named = named | {"categories" if easy.categorical[0] else "numbers"}
    return frozenset(named | {"weights"} if "zero_weights" in named else named)


def abilities(examine: Examiner, task: str | None, inputs: Iterable[str] | None) -> Abilities:
    """What to give the learner, unless `task` or `inputs` say."""
    if task is not None and task not in TASKS:
        raise unknown("task", task, TASKS)
    named = set() if inputs is None else {inputs} if isinstance(inputs, str) else set(inputs)
    if odd := named - set(INPUTS):
        raise unknown("input", min(odd), INPUTS)
    probe = Probe(examine)
    others = {other: "it was not asked for" for other in TASKS if other != task}
    tasks, unchecked = probe.tasks() if task is None else ((task,), others)
    outcome = probe.easy(tasks[0])
    profile, shows_tree = examine.profile_of(outcome), bool(outcome.trees or outcome.crash)
    easy = {task: _splittable(probe, task) for task in tasks}
    takes = {t: _taken(probe, t, easy[t], None if inputs is None else named) for t in tasks}
    scale = max(len(easy[task]) // len(easy_table(task)) for task in tasks)
    starts = [(table, task) for task in tasks for table in (easy[task], easy[task].take(_ALIKE))]
    first = tuple(dict.fromkeys([*probe.mishaps, *starts]))
    return Abilities(tasks, unchecked, takes, scale, profile, shows_tree, first)
