"""Trying easy tables on a learner, and telling from its answers which tasks it does."""

from attrs import define, field

from dtprob.spec.criteria import Criterion
from dtprob.testing.examiner import Examiner, Outcome
from dtprob.testing.recipes import CLASSIFICATION, REGRESSION, TASKS, easy_table
from dtprob.testing.stated import task_of
from dtprob.testing.table import Table

_TELLING = (3, 0, 0, 1, 2)
"""Targets that tell a classifier from a regressor: the mode is 0, the median 1 and the mean 1.2."""

_MODE, _MEDIAN = 0, 1


@define
class Probe:
    """Tries easy tables. After a hang it tries no more."""

    examine: Examiner
    mishaps: list[tuple[Table, str]] = field(factory=list)
    """The tables and tasks on which the learner failed in a way that cannot be a refusal."""
    _hung: Outcome | None = None

    def __call__(self, table: Table, task: str) -> Outcome:
        if self._hung:
            return self._hung
        outcome = self.examine(table, task)
        if crash := outcome.crash:
            self._hung = outcome if crash.kind == "hang" else None
            # The protocol gives a command one way to refuse.
            broke = self.examine.learner.is_told_task and crash.kind != "error"
            if (self._hung or broke) and (table, task) not in self.mishaps:
                self.mishaps.append((table, task))
        return outcome

    def needs_categories(self, task: str) -> bool:
        """Whether it fails on numbers but not on categories."""
        return (
            bool(self(easy_table(task), task).crash)
            and not self(easy_table(task, True), task).crash
        )

    def easy(self, task: str) -> Outcome:
        """Its answer to the easy table of the kind that it takes."""
        return self(easy_table(task, self.needs_categories(task)), task)

    def tasks(self) -> tuple[tuple[str, ...], dict[str, str]]:
        """The tasks to judge it on, and for each other the reason."""
        names = " ".join(kind.__name__ for kind in type(self.examine.learner.given).__mro__)
        if ("Classifier" in names) != ("Regressor" in names):
            if "Classifier" in names:
                return (CLASSIFICATION,), {REGRESSION: "it is a classifier"}
            return (REGRESSION,), {CLASSIFICATION: "it is a regressor"}
        left = {task: why for task in TASKS if (why := self._why_not(task))}
        if len(left) == len(TASKS):  # a learner must do something
            del left[task_of(self._criterion(REGRESSION) or "gini")]
        return tuple(task for task in TASKS if task not in left), left

    def _criterion(self, task: str) -> str | Criterion | None:
        """The criterion that the learner is held to when it is asked to do `task`, if any."""
        outcome = self.easy(task)
        options = outcome.trees[0].options if outcome.trees else self.examine.options
        return options.get("criterion") or self.examine.profile_of(outcome).defaults.criterion

    def _why_not(self, task: str) -> str | None:
        profile, criterion = self.examine.profile, self.examine.options.get("criterion")
        # What the user has ruled out is not even tried.
        if not (criterion and task_of(criterion) != task) and (
            profile is None or getattr(profile.accepts, task)
        ):
            profile, criterion = self.examine.profile_of(self.easy(task)), self._criterion(task)
        if profile and not getattr(profile.accepts, task):
            return f"the profile {profile.name} has no rules for it"
        if criterion and task_of(criterion) != task:
            return f"the criterion is {criterion}"
        if crash := self.easy(task).crash:
            failed = any(task == tried for _, tried in self.mishaps)
            return None if failed else f"it took no easy table: {str(crash).splitlines()[0]}"
        if criterion or self.examine.learner.is_told_task:
            return None
        return self._taken_for_the_other(task)

    def _taken_for_the_other(self, task: str) -> str | None:
        """A function is not told the task, so it may rightly do its own on the other's targets."""
        values = self._leaf_values(task)
        as_numbers = bool(values) and values.isdisjoint(set(_TELLING) - {_MEDIAN})
        if task == CLASSIFICATION:
            if as_numbers and not self._why_not(REGRESSION):
                return "it predicts a mean or median of the classes, as a regressor would"
        elif not as_numbers and (values <= {_MODE} or values == self._leaf_values(CLASSIFICATION)):
            return "it takes numeric targets for classes, as a classifier would"
        return None

    def _leaf_values(self, task: str) -> set[object]:
        """The numbers that it predicts when every leaf, split as it may, holds `_TELLING`."""
        categorical = self.needs_categories(task)
        x = tuple(value for value in ("ab" if categorical else (0, 1)) for _ in _TELLING)
        outcome, targets = self(Table((x,), (categorical,), _TELLING * 2), task), set[object]()
        if outcome.crash:  # then only a mean on the easy table can tell
            outcome, targets = self.easy(task), set(easy_table(task).y)
        return {y for y in outcome.predictions if not (y is None or isinstance(y, str))} - targets
