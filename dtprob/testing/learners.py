"""The three sorts of learner: how each is given a table, here and in a script."""

import inspect
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from dtprob.data import Dataset
from dtprob.errors import DataError
from dtprob.exact import rational
from dtprob.testing.calls import Crash, guarded, parameters, required_parameters, seconds_allowed
from dtprob.testing.process import Command, Session, request
from dtprob.testing.source import Program
from dtprob.testing.table import Table

_WEIGHT_NAMES = ("sample_weight", "sample_weights", "weights", "weight", "w")


@frozen
class Answer:
    """What a learner made of a table: a model, and a way to get its predictions if it has one."""

    model: Any
    predict: Callable[[], list[Any]] | None
    chances: Callable[[], list[dict[Any, Any]]] | None = None
    """For each row, the probability of each class."""


def _matrix(table: Table) -> Any:
    return np.array(table.rows, object if any(table.categorical) else float)


@frozen
class InProcess:
    """An estimator, or a function of a `Dataset` or of X and y."""

    given: Any
    """The object that stands for the learner in a call of `check_learner`."""
    takes_dataset: bool
    weight_name: str | None
    timeout: float
    is_told_task = False

    @property
    def takes_weights(self) -> bool:
        return self.takes_dataset or self.weight_name is not None

    @property
    def _is_estimator(self) -> bool:
        return hasattr(self.given, "fit")

    def _fit(self, table: Table, task: str) -> Any:
        if self.takes_dataset:
            return self.given(table.data)
        X, y = _matrix(table), np.array(table.y, float if task == "regression" else None)
        weights = self._weights(table, np.array(table.weights or [1] * len(table), float))
        if not self._is_estimator:
            return self.given(X, y, **weights)
        model = deepcopy(self.given)
        model.fit(X, y, **weights)
        return model

    def _weights(self, table: Table, value: Any) -> dict[str, Any]:
        fit = self.given.fit if self._is_estimator else self.given
        wanted = table.weights or self.weight_name in required_parameters(fit)
        return {self.weight_name: value} if self.weight_name and wanted else {}

    def fit(self, table: Table, task: str) -> Answer:
        model = guarded(lambda: self._fit(table, task), self.timeout)

        def predict() -> list[Any]:
            return list(np.array(list(model.predict(_matrix(table))), object).ravel())

        def chances() -> list[dict[Any, Any]]:
            rows = model.predict_proba(_matrix(table))
            classes = np.array(model.classes_).tolist()
            return [
                dict(zip(classes, map(rational, rows[i]), strict=True)) for i in range(len(table))
            ]

        def offered(method: Callable[[], Any], *needs: str) -> Callable[[], Any] | None:
            has_all = all(hasattr(model, name) for name in needs)
            return partial(guarded, method, self.timeout) if has_all else None

        return Answer(
            model, offered(predict, "predict"), offered(chances, "predict_proba", "classes_")
        )

    def script(self, program: Program, table: Table, task: str) -> list[str]:
        array = program.expression(np.array)
        matrix = f"{array}(X, {'object' if any(table.categorical) else 'float'})"
        y = f"{array}(y{', float' * (task == 'regression')})"
        weights = f"{array}({'weights' if table.weights else '[1] * len(y)'}, float)"
        keywords = [f"{name}={text}" for name, text in self._weights(table, weights).items()]
        arguments = ", ".join([matrix, y, *keywords])
        if self.takes_dataset:
            arguments = f"{program.expression(Dataset)}.from_arrays(X, y, weights)"
        fit = [f"model = learner({arguments})"]
        if self._is_estimator:
            fit = [f"model = {program.expression(deepcopy)}(learner)", f"model.fit({arguments})"]
        shown = f'model.predict({matrix}) if hasattr(model, "predict") else model'
        return [f"learner = {program.expression(self.given)}", *fit, f"print({shown})"]


@frozen
class Subprocess:
    """A command that speaks the protocol."""

    given: Command
    session: Session
    timeout: float
    takes_weights = None  # only trying can tell
    is_told_task = True  # its table says whether the target is classes or numbers

    def fit(self, table: Table, task: str) -> Answer:
        reply = self.session.ask(table, task)
        if reply.keys() != {"predictions"}:
            return Answer(reply, None)
        if not isinstance(predictions := reply["predictions"], list):
            raise Crash("malformed_reply", "predictions must be a list")
        return Answer(None, lambda: predictions)

    def script(self, program: Program, table: Table, task: str) -> list[str]:
        run = program.expression(subprocess.run)
        return [
            f"learner = {list(self.given.words)!r}",
            f"request = {request(table, task) + chr(10)!r}",
            f"{run}(learner, input=request, text=True, timeout={self.timeout:g}, check=True)",
        ]


Learner: TypeAlias = InProcess | Subprocess
"""Its `fit` raises `Crash` if there is no answer. Its `script` fits `X`, `y` and `weights`."""


def _in_process(given: Any, timeout: float) -> InProcess:
    if inspect.isclass(given) and hasattr(given, "fit"):
        if required_parameters(given):
            raise DataError(f"pass an instance of {given.__name__}, not the class")
        given = given()
    if not hasattr(given, "fit"):
        if not callable(given):
            raise DataError(
                f"cannot check a {type(given).__name__}: give an unfitted estimator, "
                "a function fit(X, y) or fit(data), or a Command"
            )
    elif getattr(given, "random_state", 0) is None:
        given = deepcopy(given)
        given.random_state = 0  # or a counterexample might not fail twice
    fit = getattr(given, "fit", given)
    names, required = [p.name for p in parameters(fit)], required_parameters(fit)
    weight_name = next((name for name in _WEIGHT_NAMES if name in names), None)
    if extra := [name for name in required[2:] if name != weight_name]:
        raise DataError(f"the kit cannot supply {extra[0]!r}; set it with functools.partial")
    takes_dataset = fit is given and len(required) == 1 and "y" not in names
    return InProcess(given, takes_dataset, weight_name, timeout)


@contextmanager
def opened(given: Any, timeout: float | None) -> Iterator[Learner]:
    """The learner that `given` stands for. A command's process ends with the block."""
    timeout = seconds_allowed(timeout)
    if isinstance(given, list):
        given = Command(given)
    if isinstance(given, Command):
        with Session(given, timeout) as session:
            yield Subprocess(given, session, timeout)
    else:
        yield _in_process(given, timeout)
