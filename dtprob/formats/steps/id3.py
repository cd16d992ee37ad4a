"""Why ID3 splits a node, or does not."""

from collections.abc import Iterator
from fractions import Fraction

from dtprob.exact import Bits
from dtprob.formats.steps.document import Block, Paragraph, Table
from dtprob.formats.steps.figures import MAX_LISTED, amount, decimal, equation, listed, share
from dtprob.formats.steps.nodes import Division, choice, impurity, remark, split_name
from dtprob.model import Tree
from dtprob.spec.candidate import Candidate, greatest
from dtprob.spec.id3 import choose_id3, id3_candidates
from dtprob.spec.rules import ID3Rules
from dtprob.spec.sample import Sample
from dtprob.tree.features import quoted

SCORES = {"entropy": "gain", "gain_ratio": "gain ratio"}


def gain_working(division: Division, gain: Bits | Fraction) -> list[str]:
    """From a split's counts to its gain. K is the rows of D whose value is known."""
    if not division.shared:
        return [division.working(), equation("gain", gain, "H(D) - H(D|A)")]
    known = division.known
    part = share(known.total, known.total + division.shared)
    return [
        impurity(division.tree, known, "K"),
        division.working("K"),
        equation("gain", gain, f"{part}*(H(K) - H(K|A))"),
    ]


def ratio_working(division: Division, candidate: Candidate, gain: str = "gain") -> list[str]:
    """From a split's gain to its gain ratio, if that is the criterion."""
    if division.tree.criterion != "gain_ratio":
        return []
    assert candidate.split_information is not None
    sizes = [d.total for d in division.branches] + [division.shared] * bool(division.shared)
    shares = ", ".join(share(size, sum(sizes)) for size in sizes[: MAX_LISTED + 1])
    working = f"H({shares})" * (len(sizes) <= MAX_LISTED)
    return [
        equation("IV", candidate.split_information, working),
        equation("ratio", candidate.score("gain_ratio"), f"{gain} / IV"),
    ]


def score_header(tree: Tree) -> list[str]:
    """The header over `score_row`."""
    return ["A", "H(D|A)", "gain", *["IV", "ratio"] * (tree.criterion == "gain_ratio"), ""]


def score_row(division: Division, candidate: Candidate, word: str) -> list[str]:
    """A split's scores as decimals."""
    scores = [division.impurity, candidate.gain]
    if division.tree.criterion == "gain_ratio":
        scores += [candidate.split_information, candidate.score("gain_ratio")]
    return [split_name(division.tree, candidate.split), *map(decimal, scores), word]


def constant_features(sample: Sample, varied: set[str]) -> Iterator[Paragraph]:
    """A note on the features that cannot divide the node."""
    if names := [quoted(name) for name in sample.data.names if name not in varied]:
        yield Paragraph(f"No candidate, for lack of two values here: {listed(names)}.")


def explain_id3(tree: Tree, rules: ID3Rules, sample: Sample) -> Iterator[Block | str]:
    """The working at an impure node, and last the sentence that decides it."""
    candidates = id3_candidates(sample)
    if not candidates:
        yield "Leaf: no feature has two values here."
        return
    best = greatest(candidates, rules.criterion)
    splits, chosen = [c.split for c in best], choose_id3(sample, rules) is not None
    rows = [score_header(tree)]
    for candidate in candidates:
        division = Division.of(tree, sample, candidate.split)
        working = gain_working(division, candidate.gain) + ratio_working(division, candidate)
        yield Paragraph(division.counts(), working, item=True)
        rows.append(score_row(division, candidate, remark(candidate.split, splits, chosen)))
    yield Table(rows)
    yield from constant_features(sample, {c.feature for c in candidates})
    score = SCORES[rules.criterion]
    if chosen:
        yield choice(tree, splits, score)
    else:
        yield f"Leaf: the highest {score} is below min_gain = {amount(rules.min_gain)}."
