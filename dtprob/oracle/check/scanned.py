"""Counting, in a scanned table, what the judges of some trees will ask of it.

The trees go down together, a level at a time. Each node is cut at its own test, at the library's
bins, and at whatever threshold could be best.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from attrs import asdict, define, evolve, field
from toolz import partition_all

from dtprob.data import Dataset, Kind
from dtprob.data.column import Keys
from dtprob.errors import DataError, LimitError
from dtprob.oracle.check.counted import CountedTable, Place
from dtprob.oracle.check.growth import judge_for
from dtprob.oracle.check.judge import Judge
from dtprob.oracle.check.key_tests import key_test, last_low_key
from dtprob.oracle.check.spark import MergingJudge
from dtprob.oracle.check.table import with_binary_targets
from dtprob.oracle.fitted import Claim, Fitted, Question
from dtprob.oracle.profiles import Profile
from dtprob.scanning.growth import check_rules
from dtprob.scanning.level import Edges, Level, Test
from dtprob.scanning.screen import Screen
from dtprob.scanning.table import Scan
from dtprob.spec.learner import Progress

BATCH = 60_000
"""Trees, and the nodes of one depth, share their passes up to this many of `_node_size`."""

MAX_DESCENTS = 8
"""How often the trees are gone down, in search of a legal growth below each merged leaf."""

_OPTIONS = {"criterion", "max_depth", "max_features", "min_gain", "pruning_loss", "subtree_raising"}
_OPTIONS |= {"min_split", "min_leaf", "pruned_otherwise"}
_OPTIONS |= {"min_split_fraction", "min_leaf_fraction", "min_weight_fraction"}
_OWN = ["outputs", "columns", "left_out", "units", "ordered"]
_OWN += ["drops_blank_rows", "drops_incomplete_rows"]


def scanned_judges(
    scan: Scan,
    data: Dataset,
    profile: Profile,
    trees: Iterable[tuple[int, Fitted]],
    progress: Progress = lambda done: None,
    is_binary: bool = False,
) -> Iterator[Judge]:
    """The judge of each numbered tree. `data` is the scan's sketch, as the model reads it."""
    batches, last, size = list[list[tuple[int, Fitted]]](), None, 0
    for k, fitted in trees:
        _check(judge := judge_for(data, fitted, profile), scan)
        table, options = judge.table, evolve(judge.options, min_weight_fraction=0)
        kinds = {name: column.kind for name, column in table.columns.items()}
        alike = kinds, options, table.candidates, table.is_strict
        size += (own := len(fitted.nodes) * _node_size(scan))
        if alike != last or size > BATCH:
            batches.append([])
            last, size = alike, own
        batches[-1].append((k, fitted))
    for j, batch in enumerate(batches):
        roots, forest = _rooted(scan, data, profile, batch, is_binary)
        for done in _descend(roots, forest):
            progress((j + done) / len(batches))
        for _ in range(1, MAX_DESCENTS):
            if any(tree.unsettled for tree in forest):
                list(_descend(roots, forest))
        yield from (tree.judge() for tree in forest)


def _node_size(scan: Scan) -> int:
    """About how many sums a node takes, if each feature has one bin."""
    n_sums = len(scan.units) * len(scan.target_units or scan.sketch.target.distinct)
    return max(len(scan.names), 1) * min(n_sums, 32)


def _check(judge: Judge, scan: Scan) -> None:
    """Refuse whatever would need the rows themselves."""
    profile, fitted, options = judge.profile, judge.fitted, asdict(judge.options, recurse=False)
    odd = [
        name for name, x in options.items() if name not in _OPTIONS and x not in (None, False, {})
    ]
    odd += ["alpha"] * (judge.options.alpha is not None)
    odd += [f"a model's own {x}" for x in _OWN if getattr(fitted, x)]
    odd += [f"a model's own {x}" for x in ("weights", "target") if getattr(fitted, x) is not None]
    usual = "both_sides" if profile.family == "cart" else "share"
    is_plain = profile.greedy and profile.missing == usual
    if not is_plain or profile.observed_thresholds or judge.is_regrown:
        odd.append(f"the rules of {profile.name}")
    if any(node.question and node.question.surrogates for node in fitted.nodes):
        odd.append("surrogates")
    check_rules(profile.family, judge.criterion.name, odd)
    for name, column in judge.table.columns.items():
        if not np.array_equal(column.keys, scan.sketch.column(name).keys, equal_nan=True):
            raise DataError(f"the model reads {name!r} otherwise than the scan; give it one type")


@define(slots=False)
class _Tree:
    """One tree, and what has been counted for it so far."""

    scan: Scan
    data: Dataset
    profile: Profile
    number: int
    fitted: Fitted
    top: Place
    is_binary: bool
    made_up: list[dict[str, Keys]] = field(factory=list)
    size: int = 0
    unsettled: list[tuple[Place, int]] = field(factory=list)
    """The leaves that may have been merged, with their depths, until that is decided."""

    @cached_property
    def first(self) -> Judge:
        """A judge that need know only the root's totals."""
        return self.judge()

    @cached_property
    def test(self) -> Callable[[Question], Test]:
        """Where a question sends each key."""
        return cache(partial(key_test, self.scan, self.first.table))

    @cached_property
    def bins(self) -> dict[int, list[float]]:
        """For each feature that the library binned, the last key below each of its thresholds."""
        table = self.first.table
        operator = "<" if table.is_strict else "<="
        return {
            self.scan.names.index(name): [
                last_low_key(table, Question(table.positions[name], t, operator)) for t in each
            ]
            for name, each in table.candidates.items()
            if table.columns[name].kind is not Kind.CATEGORICAL
        }

    def judge(self) -> Judge:
        """A judge that knows all the counts so far."""
        data, scan, keys = self.data, self.scan, {}
        for c in data.features:
            last = math.nan if c.name in scan.weightless_gaps else c.keys[0]
            keys[c.name] = np.concatenate([c.keys, *(x[c.name] for x in self.made_up), [last]])
        data = data.take(np.resize(np.arange(len(data)), len(data) + self.size + 1))
        data = evolve(data, features=tuple(evolve(c, keys=keys[c.name]) for c in data.features))
        judge = judge_for(data, fitted := self.fitted, self.profile)
        own = scan.scaled((self.is_binary and with_binary_targets(judge.table)) or judge.table)
        more: Any = {"top": self.top, "recount": self._recount, "nodes": fitted.nodes}
        table = CountedTable(**asdict(own, recurse=False), size=len(scan), **more)
        return type(judge)(table, judge.options, fitted)

    def _recount(self, trees: Iterable[Sequence[Claim]], is_binary: bool) -> Iterator[Any]:
        if is_binary and not self.scan.target_units:
            table = judge_for(self.data, self.fitted, self.profile).table
            if with_binary_targets(table) is None:  # floats hold each listed target exactly
                return iter(())
        fitted = self.fitted if is_binary else evolve(self.fitted, unsupported="only replayed")
        numbered = ((self.number, evolve(fitted, nodes=nodes)) for nodes in trees)
        judges = scanned_judges(self.scan, self.data, self.profile, numbered, is_binary=is_binary)
        return (judge.table for judge in judges)

    def place(self, rows: Any, number: int | None) -> Place:
        """A new place, with the model's test if it is a node of the model."""
        return Place(rows, number, None if number is None else self.fitted.nodes[number].question)

    def keep(self, place: Place, depth: int) -> None:
        """Make up the rows of a place that has just been counted."""
        groups = place.rows.groups.items()
        ends = {x: [key for g in each for key in {g.low, g.high}] for x, each in groups}
        n = max(map(len, ends.values()), default=0)
        keys = {c.name: np.resize(ends.get(c.name, c.keys[:1]), n) for c in self.data.features}
        self.made_up.append({x: np.where(k == math.inf, math.nan, k) for x, k in keys.items()})
        place.index, self.size = len(self.data) + self.size + np.arange(n), self.size + n
        is_leaf = place.number is not None and place.question is None
        if is_leaf and n and self.profile.merged_leaves:
            self.unsettled.append((place, depth))

    def regrow(self) -> None:
        """Below each unsettled leaf, aim at the first growth that the counts do not rule out."""
        leaves, self.unsettled = self.unsettled, []
        if not (leaves and isinstance(judge := self.judge(), MergingJudge)):
            return
        table: Any = judge.table
        for leaf, depth in leaves:
            leaf.question = None
            try:
                growth: Any = judge.merged_growth(table.at(leaf), depth) or []
            except LimitError:
                continue
            for rows, question in (step for step in growth if step[0].place):
                rows.place.question = question
            if not all(table.can_search(rows) for rows, _ in growth):
                self.unsettled.append((leaf, depth))


def _rooted(
    scan: Scan,
    data: Dataset,
    profile: Profile,
    trees: Sequence[tuple[int, Fitted]],
    is_binary: bool,
) -> tuple[Level, list[_Tree]]:
    """The level of the roots, for trees that read the table alike."""
    table = judge_for(data, trees[0][1], profile).table
    if not table.numeric or any(node.counts for _, tree in trees for node in tree.nodes):
        scan = scan.listed()
    scan = scan.in_binary(profile.has_single_targets) if is_binary else scan
    scan = scan.by_value(x for x, c in table.columns.items() if c.kind is Kind.CATEGORICAL)
    data = data.take(np.resize(np.arange(len(data)), len(scan.sketch)))
    pairs = zip(data.features, scan.sketch.features, strict=True)
    features = (new if c.levels is None else evolve(c, keys=new.keys) for c, new in pairs)
    data = evolve(data, features=tuple(features), target=scan.sketch.target)
    table = judge_for(data, trees[0][1], profile).table
    table = (is_binary and with_binary_targets(table)) or table
    level = Level.roots(scan, table, [k for k, _ in trees])
    return level, [
        _Tree(scan, data, profile, k, fitted, Place(rows, 0, fitted.nodes[0].question), is_binary)
        for (k, fitted), rows in zip(trees, level.nodes, strict=True)
    ]


def _descend(level: Level, forest: Sequence[_Tree]) -> Iterator[float]:
    """Follow each place's test, and count what is new. It yields about the part that is done."""
    places, depth = [(tree, tree.top) for tree in forest], 0
    expected = max(len(tree.fitted.nodes) for tree in forest).bit_length()

    def tests() -> dict[int, Test]:
        asked = ((i, tree, place.question) for i, (tree, place) in enumerate(places))
        return {i: tree.test(q) for i, tree, q in asked if q}

    while True:
        new, asked = [i for i, (_, place) in enumerate(places) if place.index is None], tests()
        for part in partition_all(max(BATCH // _node_size(level.scan), 1), new):
            level.count(_edges(level, {i: places[i] for i in part}, asked, depth))
        for tree, place in map(places.__getitem__, new):
            tree.keep(place, depth)
        for tree in forest if new else ():
            tree.regrow()
        depth += 1
        yield depth / max(expected, depth + 0.5)
        if not (following := tests()):
            return
        level, above, places = level.below(following), places, []
        for tree, place in map(above.__getitem__, following):
            assert place.question is not None
            own = () if place.number is None else tree.fitted.nodes[place.number].children
            numbers = enumerate(own or [None] * place.question.n_branches, len(places))
            made = [tree.place(level.nodes[j], number) for j, number in numbers]
            places += [(tree, child) for child in place.below.setdefault(place.question, made)]
        level.nodes[:] = [place.rows for _, place in places]


def _edges(
    level: Level, places: dict[int, tuple[_Tree, Place]], tests: dict[int, Test], depth: int
) -> dict[int, Edges]:
    """Where to cut these nodes."""
    trees, scan = [tree for tree, _ in places.values()], level.scan
    judge, table, bins = trees[0].first, trees[0].first.table, trees[0].bins
    limits = {tree.first.side_minimum for tree in trees}
    columns = {scan.names.index(name): column for name, column in table.columns.items()}
    numeric = [f for f, column in columns.items() if column.kind is not Kind.CATEGORICAL]
    screen = Screen(
        judge.criterion.name == "entropy",
        (max(x.rows for x in limits), max(x.weight for x in limits) / scan.scale),
        (
            min(min(x.rows, x.exact_rows) for x in limits),
            min(min(x.doubtful_weight, x.exact_weight) for x in limits) / scan.scale,
            min(x.frequency for x in limits) / scan.scale,
        ),
        float(judge.profile.tolerance),
        2**-22 if judge.profile.has_single_targets else 2**-50,
        # Each cut between bins is counted anyway, so there just the best of all the cuts is wanted.
        lambda f, below, above: f in bins or not table.hidden_by(columns[f], below, above),
        (is_drawn := 0 < (judge.options.max_features or 0) < len(columns))
        or 0 < len(bins) < len(numeric),
    )
    is_deepest = judge.options.max_depth is not None and depth >= judge.options.max_depth
    searched = {
        i
        for i, (tree, place) in places.items()
        if len(place.rows.counts) > 1 and not (is_deepest or tree.first.unjudged)
    }
    # A cut that the library lacks shows only at the model's nodes, and in a feature surely drawn.
    screened = {}
    for i in searched:
        is_own, tested = places[i][1].number is not None, tests.get(i)
        screened[i] = [
            f
            for f in numeric
            if f not in bins or (is_own and not (is_drawn and tested and f != tested.feature))
        ]
    found, edges = screen.edges(level, screened), dict[int, Edges]()
    for i in searched | (tests.keys() & places.keys()):
        survivors, features = found.get(i, {}), numeric if i in searched else ()
        cuts = {f: [*(survivors.get(f) or ()), *bins.get(f, ())] for f in features}
        cuts = {f: each for f, each in cuts.items() if each or is_drawn}
        by_value = [f for f in columns if f not in numeric and i in searched]
        if (test := tests.get(i)) and (test.limit is None or test.feature not in numeric):
            by_value.append(test.feature)
        elif test and test.limit is not None:
            cuts[test.feature] = [*cuts.get(test.feature, ()), test.limit]
        edges[i] = {f: sorted(set(each)) for f, each in cuts.items()} | dict.fromkeys(by_value)
    return edges
