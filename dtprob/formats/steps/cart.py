"""Why CART splits a node, or does not."""

from collections.abc import Iterator
from fractions import Fraction

from dtprob.data import Kind
from dtprob.formats.steps.document import Block, Paragraph, Table
from dtprob.formats.steps.figures import MAX_LISTED, amount, decimal, equation, listed
from dtprob.formats.steps.id3 import constant_features
from dtprob.formats.steps.nodes import IMPURITIES, Division, choice, remark, split_name
from dtprob.model import Tree
from dtprob.spec.candidate import greatest
from dtprob.spec.cart import best_binary, subset_split, threshold_split
from dtprob.spec.rules import CARTRules
from dtprob.spec.sample import Sample, Tabulation
from dtprob.spec.subsets import all_subsets
from dtprob.tree import Presence, Split
from dtprob.tree.features import quoted

_TOTALS = {"squared_error": "SSE", "absolute_error": "SAE"}


def _every_split(seen: Tabulation) -> list[Split] | None:
    """All of a feature's splits, in tie order, or None if they are too many to list."""
    n = len(seen.keys) + bool(seen.missing)
    if seen.column.kind is Kind.CATEGORICAL:
        few = 2 ** (n - 1) - 1 <= MAX_LISTED
        return [subset_split(seen, subset) for subset in all_subsets(n)] if few else None
    sides = [0, 1] if seen.missing else [None]
    cuts = [(i, side) for i in range(1, len(seen.keys)) for side in sides]
    presence: list[Split] = [Presence(seen.column.name)] if seen.missing else []
    if len(cuts) + len(presence) > MAX_LISTED:
        return None
    return [*(threshold_split(seen, *cut) for cut in cuts), *presence]


def explain_cart(tree: Tree, rules: CARTRules, sample: Sample) -> Iterator[Block | str]:
    """The working at an impure node, and last the sentence that decides it."""
    n = Fraction(sample.total, sample.scale)
    if n < rules.min_split:
        yield f"Leaf: n is below min_split = {amount(rules.min_split)}."
        return
    tabulations = [sample.tabulate(column) for column in sample.data.features]
    varied = [seen for seen in tabulations if len(seen.keys) + bool(seen.missing) > 1]
    tops = [list(best_binary(sample, rules, [seen.column])) for seen in varied]
    best = greatest((candidate for top in tops for candidate in top), rules.criterion)
    limit = f"min_leaf = {amount(rules.min_leaf)}"
    if not best:
        yield (
            f"Leaf: no split that was tried leaves {limit} on both sides."
            if varied
            else "Leaf: no feature has two values here."
        )
        return

    splits, chosen = [c.split for c in best], best[0].gain >= rules.min_gain
    symbol, measure = IMPURITIES[rules.criterion]
    before = measure(sample.distribution(sample.counts))
    total = [_TOTALS[rules.criterion]] if rules.criterion in _TOTALS else []
    rows = [["A", *total, f"{symbol}(D|A)", "gain", ""]]
    abridged = []
    for seen, top in zip(varied, tops, strict=True):
        name = quoted(seen.column.name)
        if top:
            division = Division.of(tree, sample, top[0].split)
            gain = equation("gain", top[0].gain, f"{symbol}(D) - {symbol}(D|A)")
            caveat = " It is the best of a candidate set of partitions." * (not top[0].exhaustive)
            yield Paragraph(division.counts() + caveat, [division.working(), gain], item=True)
        else:
            yield Paragraph(f"No split tried on {name} leaves {limit} on both sides.", item=True)
        every = _every_split(seen)
        abridged += [name] * (every is None and bool(top))
        for split in every or [candidate.split for candidate in top[:MAX_LISTED]]:
            division = Division.of(tree, sample, split)
            after = division.impurity
            allowed = min(d.total for d in division.branches) >= rules.min_leaf
            word = remark(split, splits, chosen) if allowed else "below min_leaf"
            scores = [*[after * n] * len(total), after, before - after]
            rows.append([split_name(tree, split), *map(decimal, scores), word])
    yield Table(rows)
    if abridged:
        yield Paragraph(f"The table has only the best of the many splits on: {listed(abridged)}.")
    yield from constant_features(sample, {seen.column.name for seen in varied})
    if chosen:
        yield choice(tree, splits, "gain")
    else:
        yield f"Leaf: the highest gain is below min_gain = {amount(rules.min_gain)}."
