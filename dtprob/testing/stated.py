"""The criterion and limits that a learner is held to, from the user or from its own settings."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

from attrs import asdict, evolve, fields_dict
from toolz import groupby

from dtprob.errors import DataError, checked_name
from dtprob.exact import rational
from dtprob.oracle import Options, Profile, from_neutral
from dtprob.spec.criteria import Criterion, as_criterion, names_for


def task_of(criterion: str | Criterion) -> str:
    """The task that a criterion is for."""
    return "regression" if as_criterion(criterion).is_numeric else "classification"


CRITERIA: dict[str, list[str]] = groupby(task_of, names_for("cart", "id3"))
"""For each task, its built-in criteria. The first is assumed of a tree that names none."""

_USUAL_NAMES = {
    "max_depth": "max_depth",
    "min_samples_split": "min_split",
    "min_split": "min_split",
    "min_samples_leaf": "min_leaf",
    "min_leaf": "min_leaf",
    "min_gain": "min_gain",
    "min_impurity_decrease": "min_gain",
    "max_leaf_nodes": "max_leaves",
    "ccp_alpha": "alpha",
}
_NO_LIMIT = {"min_samples_split": 2, "min_samples_leaf": 1}
_UNAMBIGUOUS = ("criterion", "max_depth", "min_split", "min_leaf")


def exact_options(options: Mapping[str, Any] | None) -> dict[str, Any]:
    """Options that a user states, checked as those of a neutral tree are."""
    if not isinstance(options, Mapping | None):
        raise DataError(f"options must be a dict such as {{'max_depth': 2}}, not {options!r}")
    for name in options or ():
        checked_name("option", name, fields_dict(Options))
    document = {"nodes": [{"prediction": 0}], "options": dict(options or {})}
    return dict(from_neutral(document).options)


def _settings(estimator: Any) -> dict[str, Any]:
    """An estimator's settings under their usual names, also those inside a pipeline."""
    names = (*_USUAL_NAMES, "criterion", "prune", "pruning")
    own = {name: getattr(estimator, name) for name in names if hasattr(estimator, name)}
    inner = estimator.get_params() if hasattr(estimator, "steps") else {}
    return own | {name.rpartition("__")[2]: value for name, value in inner.items()}


def says_it_prunes(estimator: Any) -> bool:
    """Whether a setting switches on pruning of some unknown sort."""
    return any(_settings(estimator).get(name) is True for name in ("prune", "pruning"))


def has_zero_depth(estimator: Any) -> bool:
    """Whether `max_depth` is 0, which is a lone leaf in some libraries and no limit in others."""
    depth = _settings(estimator).get("max_depth")
    return isinstance(depth, numbers.Real) and float(depth) == 0


def own_options(estimator: Any, task: str) -> dict[str, Any]:
    """The options that an estimator's settings amount to.

    >>> from types import SimpleNamespace
    >>> own_options(SimpleNamespace(max_depth=3, min_samples_leaf=0.25), "regression")
    {'max_depth': 3, 'min_leaf_fraction': Fraction(1, 4)}
    """
    settings = _settings(estimator)
    options: dict[str, Any] = (
        {} if settings.get("max_depth", 0) is not None else {"max_depth": None}
    )
    for name, option in _USUAL_NAMES.items():
        value = settings.get(name)
        if isinstance(value, numbers.Real) and 0 < float(value) < math.inf:
            if name in _NO_LIMIT and isinstance(value, float):
                options[f"{option}_fraction"] = rational(value)
            elif value != _NO_LIMIT.get(name):
                options[option] = rational(value)
    if isinstance(criterion := settings.get("criterion"), Criterion):
        options |= {"criterion": criterion} if task_of(criterion) == task else {}
    elif str(criterion) in CRITERIA[task]:
        options["criterion"] = str(criterion)
    return options


def promised_options(estimator: Any, task: str) -> dict[str, Any]:
    """Those that mean the same in every library, and so outrank what a tree says of itself."""
    return {name: x for name, x in own_options(estimator, task).items() if name in _UNAMBIGUOUS}


def rules_text(profile: Profile, options: Mapping[str, Any]) -> str:
    """What the learner was held to, so that a limit which it did not state is easy to spot."""
    stated, usual = asdict(evolve(profile.defaults, **options), recurse=False), asdict(Options())
    criterion, _ = stated.pop("criterion"), stated.pop("pruning_loss")
    limits = [f"{name} {x}" for name, x in stated.items() if x != usual[name]]
    parts = filter(None, [criterion and str(criterion), *(limits or ["no limit stated"])])
    return f"by the rules of {profile.name}: {', '.join(parts)}"
