"""One learner and one table: is the answer legal?"""

import math
import numbers
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from attrs import define, evolve, field, frozen

from dtprob.errors import DataError
from dtprob.model import Tree
from dtprob.oracle import (
    CART,
    SKLEARN,
    Claim,
    Finding,
    Fitted,
    Profile,
    audit,
)
from dtprob.oracle.adapters import adapt
from dtprob.testing.calls import Crash, guarded
from dtprob.testing.learners import Answer, Learner
from dtprob.testing.predictions import PredictionJudge, claim_text, wrong_chances
from dtprob.testing.recipes import CLASSIFICATION, MAX_SCALE, easy_table
from dtprob.testing.stated import (
    CRITERIA,
    has_zero_depth,
    own_options,
    promised_options,
    rules_text,
    says_it_prunes,
)
from dtprob.testing.table import Table


@frozen
class Fault:
    """One way in which an answer is wrong."""

    law: str
    kind: str
    found: str
    expected: str


@frozen
class Outcome:
    """The judgement of one answer. It is legal if it has neither `faults` nor `unsupported`."""

    faults: tuple[Fault, ...] = ()
    unsupported: str | None = None
    crash: Crash | None = None
    trees: tuple[Fitted, ...] = ()
    """Empty if the learner offers only predictions."""
    predictions: tuple[Any, ...] = ()
    """What it predicts in its leaves, or else for the rows."""

    @property
    def is_legal(self) -> bool:
        return not (self.faults or self.unsupported)

    @property
    def has_split(self) -> bool:
        return len(self.trees[0].nodes if self.trees else set(self.predictions)) > 1

    @property
    def answer(self) -> object:
        """What the learner said, for comparing."""
        return [tree.nodes for tree in self.trees], self.predictions

    def fault(self, kind: str) -> Fault | None:
        """The first fault of this kind."""
        return next((fault for fault in self.faults if fault.kind == kind), None)


def _trees(answer: Answer, table: Table, timeout: float) -> list[Fitted]:
    """The trees in an answer; none if it offers only predictions."""
    model = answer.model
    if isinstance(model, str):  # never the name of a file
        model = model.encode()
    elif isinstance(inner := getattr(model, "tree_", None), (Fitted, Mapping)):
        model = inner
    claims_a_format = isinstance(model, Tree)
    if isinstance(model, Mapping):
        claims_a_format = str(model.get("format")).startswith("dtprob")
        if answer.predict and not (claims_a_format or "nodes" in model):
            return []

    def adapted() -> list[Fitted] | DataError:
        try:
            return adapt(model, table.data)
        except DataError as error:
            return error

    # An adapter calls the model's own methods, which may crash.
    found = guarded(adapted, timeout) if answer.predict else adapted()
    if not isinstance(found, DataError):
        return found
    if answer.predict and not claims_a_format:
        return []
    raise Crash("malformed_reply", str(found), fatal=True)


def _labels(predictions: list[Any], table: Table) -> list[Any]:
    if len(predictions) != len(table):
        raise Crash("malformed_reply", f"{len(predictions)} predictions for {len(table)} rows")
    labels = [x.item() if hasattr(x, "item") else x for x in predictions]
    return [x if isinstance(x, numbers.Real) and math.isfinite(x) else str(x) for x in labels]


def _with_own_predictions(tree: Fitted, answer: Answer, table: Table) -> Fitted:
    """A wrapper's `predict` may disagree with the tree inside it. It may round, though."""
    assert answer.predict is not None
    own = _labels(answer.predict(), table)
    for i, exact in enumerate(tree.predictions or ()):
        if isinstance(exact, numbers.Rational) and own[i] == float(exact):
            own[i] = exact
    return evolve(tree, predictions=own)


def _fault(finding: Finding, rules: str) -> Fault:
    where = f"where {' and '.join(finding.path)}" if finding.path else "at the root"
    gap = finding.to_dict()["shortfall"]
    expected = f"{finding.expected} ({f'shortfall {gap}; ' if finding.shortfall else ''}{rules})"
    return Fault("audit", str(finding.kind), f"{where}, {finding.found}", expected)


@define
class Examiner:
    """Fits and judges. A table is fitted once, so a learner that draws lots keeps its answer."""

    learner: Learner
    profile: Profile | None
    options: dict[str, Any]
    strict: bool
    _outcomes: dict[tuple[Table, str], Outcome] = field(factory=dict)
    _splits: dict[Table, bool] = field(factory=dict)

    def __call__(self, table: Table, task: str) -> Outcome:
        if (table, task) not in self._outcomes:
            try:
                outcome = self._examine(table, task)
            except Crash as crash:
                fault = Fault("no_crash", crash.kind, str(crash), "a tree")
                outcome = Outcome((fault,), crash=crash.with_traceback(None))
            self._outcomes[table, task] = outcome
        return self._outcomes[table, task]

    def profile_of(self, outcome: Outcome) -> Profile:
        """The profile that was asked for, or else the tree's own, or else the textbook's."""
        return self.profile or (outcome.trees[0].profile if outcome.trees else None) or CART

    def _lone_leaf(self, table: Table, task: str) -> dict[str, Any]:
        """The limit that `max_depth=0` is to a learner that leaves a large easy table unsplit."""
        if not has_zero_depth(self.learner.given):
            return {}
        easy = easy_table(task, all(table.categorical), MAX_SCALE)
        if easy not in self._splits:
            self._splits[easy] = True
            with suppress(Crash):  # it would not be a crash on `table`
                answer = self.learner.fit(easy, task)
                trees = tuple(_trees(answer, easy, self.learner.timeout))
                labels = _labels(answer.predict(), easy) if answer.predict else ()
                self._splits[easy] = Outcome(trees=trees, predictions=tuple(labels)).has_split
        return {} if self._splits[easy] else {"max_depth": 0}

    def _examine(self, table: Table, task: str) -> Outcome:
        answer = self.learner.fit(table, task)
        trees = _trees(answer, table, self.learner.timeout)
        if not trees:
            return self._by_predictions(table, task, answer)
        if answer.predict and hasattr(answer.model, "tree_"):
            trees = [_with_own_predictions(trees[0], answer, table)]
        stated = promised_options(self.learner.given, task) | self._lone_leaf(table, task)
        stated |= self.options
        trees = [evolve(tree, options={**tree.options, **stated}) for tree in trees]
        leaves = [n.prediction for n in trees[0].nodes if not n.children]
        outcome = Outcome(trees=tuple(trees), predictions=tuple(leaves))
        for tree in trees:
            outcome = self._audit(tree, table, task, outcome)
        wraps = isinstance(getattr(answer.model, "tree_", None), (Tree, Fitted, Mapping))
        if wraps and task == CLASSIFICATION and outcome.is_legal:
            return evolve(outcome, faults=self._own_chances(answer, table, outcome))
        return outcome

    def _own_chances(self, answer: Answer, table: Table, outcome: Outcome) -> tuple[Fault, ...]:
        """A wrapper's `predict_proba` may disagree with the tree inside it."""
        try:
            chances = answer.chances() if answer.chances else None
        except Crash as crash:
            if crash.kind != "NotImplementedError":
                raise
            chances = None
        profile, tree = self.profile_of(outcome), outcome.trees[0]
        wrong = chances and wrong_chances(table.data, tree, profile, chances, self.strict)
        return (Fault("audit", "wrong_prediction", *wrong),) if wrong else ()

    def _audit(self, tree: Fitted, table: Table, task: str, outcome: Outcome) -> Outcome:
        profile = self.profile_of(outcome)
        criterion = tree.options.get("criterion") or profile.defaults.criterion or CRITERIA[task][0]
        tree = evolve(tree, options={**tree.options, "criterion": criterion})
        try:
            report = audit(
                tree,
                table.data,
                profile=profile,
                strict=self.strict,
                engine="plain",
                check_data=False,
            )
        except DataError as error:
            raise Crash("malformed_reply", f"the tree does not fit the table: {error}") from None
        rules = rules_text(profile, tree.options) if report.faults else ""
        why = None
        if report.counts["unsupported"]:
            why = next(f.reason for f in report.findings if f.verdict == "unsupported")
        faults = outcome.faults + tuple(_fault(finding, rules) for finding in report.faults)
        return evolve(outcome, faults=faults, unsupported=outcome.unsupported or why)

    def _readings(
        self, table: Table, task: str, stated: dict[str, Any]
    ) -> Iterator[PredictionJudge]:
        """Predictions do not say how they were made, so whatever is not stated is left open."""
        for profile in [self.profile] if self.profile else [CART, SKLEARN]:
            named = stated.get("criterion") or profile.defaults.criterion
            if named == "gain_ratio" and profile.family == "cart":
                named = None
            for criterion in [named] if named else CRITERIA[task][:2]:
                if profile is self.profile or profile is CART or not any(table.categorical):
                    yield PredictionJudge(table.data, profile, stated | {"criterion": criterion})

    def _by_predictions(self, table: Table, task: str, answer: Answer) -> Outcome:
        assert answer.predict is not None
        predictions = _labels(answer.predict(), table)
        outcome = Outcome(predictions=tuple(predictions))
        stated = own_options(self.learner.given, task) | self._lone_leaf(table, task) | self.options
        readings = list(self._readings(table, task, stated))
        if says_it_prunes(self.learner.given) or any(s.prunes for s in readings):
            why = "pruning and max_leaves cannot be judged by predictions; return the tree"
            return evolve(outcome, unsupported=why)
        if any(search.mixes_leaves for search in readings):
            why = "this profile's missing values cannot be judged by predictions; return the tree"
            return evolve(outcome, unsupported=why)
        claimed = {"wrong_prediction": [Claim(prediction=y) for y in predictions]}
        # To smooth probabilities, or to give none but 0 and 1, is a convention.
        if self.strict and answer.chances:
            pairs = zip(predictions, answer.chances(), strict=True)
            claimed["wrong_probability"] = [Claim(prediction=y, probabilities=p) for y, p in pairs]
        for kind, claims in claimed.items():
            if any(search.explains(claims) for search in readings):
                continue
            if doubts := [search.unsupported for search in readings if search.unsupported]:
                return evolve(outcome, unsupported=doubts[0])
            found = f"the predictions {', '.join(map(claim_text, claims))}"
            example = ", ".join(readings[0].example(claims[0].probabilities is not None))
            rules = rules_text(self.profile_of(outcome), stated)
            expected = f"those of a legal tree, such as {example} ({rules})"
            return evolve(outcome, faults=(Fault("legal_predictions", kind, found, expected),))
        return outcome
