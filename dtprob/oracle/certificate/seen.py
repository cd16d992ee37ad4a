"""A model and its table as the library saw them. Nothing else here reads the audit's internals."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from attrs import frozen

from dtprob.data import Column, Dataset
from dtprob.errors import DtprobError
from dtprob.oracle.adapters import adapt
from dtprob.oracle.auditor import _dataset, settled_options
from dtprob.oracle.fitted import Fitted, Label, Options
from dtprob.oracle.profiles import CART, Profile, as_profile
from dtprob.oracle.table import read


class NotCoveredError(DtprobError):
    """The tree is outside the rules that the Coq checker covers, so there is no verdict."""


@frozen(kw_only=True, eq=False)
class Seen:
    """Row i weighs `weights[i] / weight_scale`. Its target is a class's number, or a numeric
    target times `target_scale`.
    """

    data: Dataset
    fitted: Fitted
    profile: Profile
    options: Options
    columns: tuple[Column, ...]
    cast: tuple[Column, ...]
    """The columns in the library's precision."""
    rows: list[int]
    """The rows that count."""
    weights: list[int]
    weight_scale: int
    targets: list[int]
    target_scale: int
    position: Callable[[str | int], int]
    """The place among the columns of a feature that the model names."""
    category_of: Callable[[int], Callable[[Label], int | None]]
    """For a column, the place of a model's label among its distinct values."""
    target_of: Callable[[Label], int | None]
    """The entry of `targets` that a model's label names."""


def as_seen(model: Any, X: Any, y: Any, weights: Any, profile: Profile | str | None) -> Seen:
    """Read the arguments as `audit` does."""
    data = _dataset(X, y, weights)
    fitted, *others = adapt(model, data)
    if others:
        raise NotCoveredError("a certificate covers a single tree, not a forest")
    rules = as_profile(profile) if profile is not None else fitted.profile or CART
    options = settled_options(fitted, rules, data)
    table = read(data, fitted, rules, str(options.criterion))

    def target_of(label: Label) -> int | None:
        place = table.class_of(label)
        if place is None or not table.numeric:
            return place
        return int(table.outcomes[place] * table.target_scale)

    return Seen(
        data=data,
        fitted=fitted,
        profile=rules,
        options=options,
        columns=table.columns,
        cast=table.seen,
        rows=table.root.index.tolist(),
        weights=table.weights.tolist(),
        weight_scale=table.scale,
        targets=table.targets.tolist(),
        target_scale=table.target_scale,
        position=table.position,
        category_of=table.category_of,
        target_of=target_of,
    )
