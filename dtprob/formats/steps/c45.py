"""Why C4.5 splits a node, or does not."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from attrs import evolve

from dtprob.data import Kind
from dtprob.exact import Bits
from dtprob.formats.steps.document import Block, Paragraph, Table
from dtprob.formats.steps.figures import amount, equation, listed
from dtprob.formats.steps.id3 import (
    SCORES,
    constant_features,
    gain_working,
    ratio_working,
    score_header,
    score_row,
)
from dtprob.formats.steps.nodes import Division, choice, remark
from dtprob.model import Tree
from dtprob.spec.c45 import C45Search
from dtprob.spec.candidate import Candidate, greatest, least
from dtprob.spec.criteria import ENTROPY, weight
from dtprob.spec.cuts import cuts
from dtprob.spec.sample import Sample, Tabulation
from dtprob.tree.features import quoted


def _on_categories(
    tree: Tree, search: C45Search, sample: Sample, seen: Tabulation, found: Candidate | None
) -> Paragraph:
    if found is None:
        name, least_weight = quoted(seen.column.name), amount(search.rules.min_leaf)
        text = f"No candidate on {name}: fewer than two branches have min_leaf = {least_weight}."
        return Paragraph(text, item=True)
    division = Division.of(tree, sample, found.split)
    working = gain_working(division, found.gain) + ratio_working(division, found)
    return Paragraph(division.counts(), working, item=True)


def _on_numbers(
    tree: Tree, search: C45Search, sample: Sample, seen: Tabulation, found: Candidate | None
) -> Paragraph:
    minimum = search.side_minimum(Fraction(sample.total - weight(seen.missing), sample.scale))
    admissible = list(cuts(seen.tables, ENTROPY, sample.scaled(minimum)))
    room = f"n >= {amount(minimum)} on both sides"
    unpenalised = evolve(search, rules=evolve(search.rules, cut_penalty=False))
    raw = next(iter(unpenalised.candidates(sample, [seen.column])), None)
    if raw is None:
        text = f"No candidate on {quoted(seen.column.name)}: no cut"
        reason = f"with {room} gains anything" if admissible else f"leaves {room}"
        return Paragraph(f"{text} {reason}.", item=True)

    division = Division.of(tree, sample, raw.split)
    n_cuts, n_best = len(admissible), len(least(admissible)[1])
    rank = f"best of {n_cuts:,} cuts" if n_cuts > 1 else "only cut"
    tie = f", and the lowest of {n_best:,} that tie" * (n_best > 1)
    text = f"{division.counts()} It is the {rank} with {room}{tie}."
    working = gain_working(division, raw.gain)
    if search.rules.cut_penalty:
        per_row = Fraction(sample.scale, sample.total)
        net = raw.gain - Bits.of([(n_cuts, per_row)])
        working.append(equation("net", net, f"gain - log2({n_cuts}) / n"))
    if found is None:
        text += " It is no candidate, since the penalty for the cuts leaves no gain."
    else:
        working += ratio_working(division, found, "net" if search.rules.cut_penalty else "gain")
    return Paragraph(text, working, item=True)


def _filter(search: C45Search, candidates: Sequence[Candidate]) -> Iterator[Paragraph]:
    average = search.average_gain(candidates)
    if average is None:
        return
    text = f"To compete, a gain may be at most {amount(search.rules.filter_slack)} below average."
    if many := [quoted(c.feature) for c in candidates if c.feature in search.unaveraged]:
        text += f" Left out of the average, for having many values: {listed(many)}."
    yield Paragraph(text, [equation("average", average)])


def explain_c45(tree: Tree, search: C45Search, sample: Sample) -> Iterator[Block | str]:
    """The working at an impure node, and last the sentence that decides it."""
    rules = search.rules
    if sample.total < sample.scaled(2 * rules.min_leaf):
        yield f"Leaf: n is below 2 x min_leaf = {amount(2 * rules.min_leaf)}."
        return
    candidates = search.candidates(sample)
    by_feature = {candidate.feature: candidate for candidate in candidates}
    varied = [seen for seen in map(sample.tabulate, sample.data.features) if len(seen.keys) > 1]
    for seen in varied:
        explain = _on_categories if seen.column.kind is Kind.CATEGORICAL else _on_numbers
        yield explain(tree, search, sample, seen, by_feature.get(seen.column.name))
    yield from constant_features(sample, {seen.column.name for seen in varied})
    if not candidates:
        yield "Leaf: no feature has a candidate."
        return

    eligible = search.eligible(candidates)
    best = [candidate.split for candidate in greatest(eligible, rules.criterion)]
    if rules.average_gain_filter:
        yield from _filter(search, candidates)
    rows = [score_header(tree)]
    for candidate in candidates:
        word = "no gain" if candidate.gain <= 0 else "filtered out"
        if any(candidate is other for other in eligible):
            word = remark(candidate.split, best, chosen=True)
        rows.append(score_row(Division.of(tree, sample, candidate.split), candidate, word))
    yield Table(rows)
    if best:
        among = " of those that pass the filter" * rules.average_gain_filter
        yield choice(tree, best, SCORES[rules.criterion] + among)
    elif any(candidate.gain > 0 for candidate in candidates):
        yield "Leaf: every candidate has many values, so there is no average for a gain to reach."
    else:
        yield "Leaf: no candidate gains anything."
