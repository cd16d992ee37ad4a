"""`check_learner`, and the other ways to run the hunt."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

from attrs import asdict, evolve, frozen

from dtprob.errors import DataError, checked_name
from dtprob.oracle import Profile, as_profile
from dtprob.testing.abilities import INPUTS, abilities
from dtprob.testing.calls import TIMEOUT, example_count
from dtprob.testing.counterexample import Counterexample, Inconclusive
from dtprob.testing.examiner import Examiner
from dtprob.testing.explain import counterexample, table_text
from dtprob.testing.hunt import Failure, Hunt, tables
from dtprob.testing.laws import JUDGED, LAWS, changes, laws_for
from dtprob.testing.learners import opened
from dtprob.testing.recipes import NUMBERS, TASKS, Shape
from dtprob.testing.shrink import complexity
from dtprob.testing.stated import exact_options
from dtprob.testing.table import Table


@frozen
class Conformance:
    """What a hunt tried, and what it found."""

    profile: str
    tasks: tuple[str, ...]
    unchecked: Mapping[str, str]
    """Each task that was left out, with the reason. Nothing is claimed of those."""
    inputs: tuple[str, ...]
    """The inputs that the learner was given. Nothing is claimed of the others."""
    partly: Mapping[str, str]
    """Those of the `inputs` that it takes for just one of its two tasks, with that task."""
    examined: Mapping[str, int]
    """For each law, the number of tables on which it was put to the test."""
    counterexamples: tuple[Counterexample, ...]
    """One for each law and kind of fault."""
    inconclusive: str | None
    """Why the learner could not be examined in full, if it could not."""

    @property
    def ok(self) -> bool:
        """Whether the learner was examined, and no law failed."""
        return not (self.counterexamples or self.inconclusive)

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        found = [counterexample.to_dict() for counterexample in self.counterexamples]
        return {"ok": self.ok, **asdict(self, recurse=False), "counterexamples": found}

    def __str__(self) -> str:
        state = "ok" if self.ok else "FAULTY" if self.counterexamples else "NOT FULLY EXAMINED"
        failed = {found.law for found in self.counterexamples}
        lines = [f"{state} by the rules of {self.profile}, for {' and '.join(self.tasks)}"]
        for law, n in self.examined.items():
            held = f"held on {n} table{'s' * (n != 1)}" if n else "not examined"
            lines.append(f"  {law:<20}{'FAILS' if law in failed else held}")
        given = (f"{n} ({self.partly[n]} only)" if n in self.partly else n for n in self.inputs)
        lines.append(f"given: {', '.join(given)}")
        left = [name for name in INPUTS if name not in self.inputs]
        if left := [n for n in left if n != "text_classes" or TASKS[0] in self.tasks]:
            lines.append(f"not given: {', '.join(left)}")
        lines += [f"not checked: {task}, as {why}" for task, why in self.unchecked.items()]
        return "\n".join(lines + [f"inconclusive: {self.inconclusive}"] * bool(self.inconclusive))


@contextmanager
def _examiner(
    learner: Any,
    profile: Profile | str | None = None,
    options: Mapping[str, Any] | None = None,
    strict: bool = False,
    timeout: float | None = TIMEOUT,
) -> Iterator[Examiner]:
    rules, stated = None if profile is None else as_profile(profile), exact_options(options)
    with opened(learner, timeout) as running:
        yield Examiner(running, rules, stated, strict)


def _chosen(laws: Iterable[str] | None, applicable: Sequence[str]) -> tuple[str, ...]:
    chosen = list(applicable if laws is None else [laws] if isinstance(laws, str) else laws)
    if not chosen:
        raise DataError("laws must name at least one law")
    for law in chosen:
        checked_name("law", law, LAWS)
        if law not in applicable:
            raise Inconclusive(f"the law {law} does not apply; these do: {', '.join(applicable)}")
    return tuple(law for law in LAWS if law in chosen)


def _doubt(hunt: Hunt) -> str | None:
    """Why finding nothing would not be a pass."""
    if hunt.laws == ("no_crash",):
        return None
    if hunt.unexamined:
        why, table = hunt.unexamined
        return f"{why}, on this table:\n{table_text(table)}"
    if not hunt.has_split:
        return "the learner never made a split, even on large tables"
    if hunt.stopped or 4 * hunt.crashes > hunt.examined["no_crash"]:
        return f"the learner crashed on {hunt.crashes} tables; check the law no_crash"
    # In a short hunt an invariance may miss its turn, which matters only if nothing else is judged.
    needed = [law for law in hunt.laws if law in JUDGED] or hunt.laws
    if idle := [law for law in needed if not hunt.examined[law]]:
        return f"no table put the law {idle[0]} to the test"
    return None


def survey(
    estimator: Any,
    max_examples: int = 300,
    seed: int = 0,
    *,
    profile: Profile | str | None = None,
    options: Mapping[str, Any] | None = None,
    task: str | None = None,
    inputs: Iterable[str] | None = None,
    numbers: Iterable[str] = NUMBERS,
    laws: Iterable[str] | None = None,
    strict: bool = False,
    timeout: float | None = TIMEOUT,
    progress: Callable[[float], object] | None = None,
) -> Conformance:
    """Hunt as `check_learner` does, but return everything that was found and raise nothing.

    `profile` replaces the tree's own, and `options` such as `{"max_depth": 2}` replace what the
    tree says of itself. The `task` and the `inputs` (names in `INPUTS`) are found by trying easy
    tables, unless given. `numbers` is as in `strategies.datasets`, and `laws` picks from `LAWS`.
    `strict` counts a tree's conventions as faults, and holds `predict_proba` to the leaves' shares.
    `timeout` is the seconds allowed for one table; None allows a day.

    >>> stump = lambda X, y: {"nodes": [{"prediction": 0}]}
    >>> sorted(found.kind for found in survey(stump, laws=["audit"]).counterexamples)
    ['early_stop', 'wrong_leaf']
    """
    max_examples = example_count(max_examples)
    families = Shape(numbers=tuple([numbers] if isinstance(numbers, str) else numbers)).numbers
    with _examiner(estimator, profile, options, strict, timeout) as examine:
        able = abilities(examine, task, inputs)
        chosen = _chosen(laws, laws_for(able))
        hunt = Hunt(examine, able, chosen, [c for c in changes(able, families) if c.law in chosen])
        cases = chain(able.first, tables(able, families, seed))
        for done, case in enumerate(islice(cases, max_examples)):
            if hunt.stopped:
                break
            hunt.try_table(*case)
            if progress:
                progress((done + 1) / max_examples)
    failures = sorted(
        hunt.failures.values(), key=lambda f: (list(LAWS).index(f.law), complexity(f.table))
    )
    return Conformance(
        able.profile.name,
        able.tasks,
        able.unchecked,
        tuple(name for name in INPUTS if name in able.inputs),
        able.partly,
        {law: hunt.examined[law] for law in chosen},
        tuple(counterexample(failure, examine) for failure in failures),
        None if failures else _doubt(hunt),
    )


def check_learner(
    estimator: Any, max_examples: int = 300, seed: int = 0, **how: Any
) -> Conformance:
    """Hunt for a small table on which a learner breaks a law.

    It takes `profile` and the other keywords of `survey`.
    `estimator` is an unfitted estimator, a function `fit(X, y)`, `fit(X, y, sample_weight)` or
    `fit(data)`, or a `Command`. A function may return anything that `audit` takes, or anything
    with `predict`. Raises `Counterexample` for a fault, with any more in `.others`, and
    `Inconclusive` if the learner could not be examined.

    >>> import dtprob
    >>> check_learner(dtprob.cart, max_examples=50, seed=0).tasks
    ('classification', 'regression')
    """
    __tracebackhide__ = True
    result = survey(estimator, max_examples, seed, **how)
    _conclude(result.counterexamples, result.inconclusive)
    return result


def _conclude(found: Sequence[Counterexample], doubt: str | None) -> None:
    __tracebackhide__ = True
    if found:
        raise evolve(found[0], others=tuple(found[1:]))
    if doubt:
        raise Inconclusive(doubt)


def check_table(
    learner: Any,
    X: Sequence[Sequence[Any]],
    y: Sequence[Any],
    weights: Sequence[float] | None = None,
    *,
    task: str = "classification",
    **how: Any,
) -> None:
    """Check one table of lists, as a regression test does. Text is categorical; None is missing.

    The other keywords are `profile`, `options`, `strict` and `timeout`, as in `survey`.

    >>> import dtprob
    >>> check_table(dtprob.cart, [[0.7], [0.1 * 7]], [0, 1])
    """
    __tracebackhide__ = True
    Shape(task=task)
    table = Table.of(X, y, weights)
    with _examiner(learner, **how) as examine:
        outcome = examine(table, task)
    found = [counterexample(Failure(fault, task, table), examine) for fault in outcome.faults]
    _conclude(found, outcome.unsupported)


def law_tests(
    learner: Any, *, expected_failures: Mapping[str, str] | None = None, **how: Any
) -> Iterator[Any]:
    """One pytest parameter for each law that applies: a function that checks it.

    `expected_failures` gives a reason for each law that is known to fail. Such a test fails once
    its law holds. The other keywords are those of `survey`.

    >>> import dtprob
    >>> [test.id for test in law_tests(dtprob.id3)][:3]
    ['no_crash', 'audit', 'row_order']
    """
    import pytest

    expected = expected_failures or {}
    laws = tuple(partial(survey, learner, **how)(max_examples=1).examined)
    for law in expected:
        checked_name("law for this learner", law, laws)
    for law in laws:
        known = pytest.mark.xfail(reason=expected.get(law, ""), raises=Counterexample, strict=True)
        check = partial(partial(check_learner, learner, **how), laws=[law])
        yield pytest.param(check, id=law, marks=[known] * (law in expected))
