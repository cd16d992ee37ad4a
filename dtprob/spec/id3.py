"""ID3's search: one branch for each value, scored by gain or gain ratio."""

from collections.abc import Sequence

from dtprob.exact import Bits
from dtprob.spec.candidate import Candidate, greatest
from dtprob.spec.criteria import ENTROPY, Counts, pooled, weight
from dtprob.spec.rules import ID3Rules
from dtprob.spec.sample import Sample, Tabulation
from dtprob.tree import Categories, Split


def scored(sample: Sample, split: Split, branches: Sequence[Counts]) -> Candidate:
    """Gain and split information, from the known rows of each branch.

    Rows whose value is missing gain nothing, and count as one more branch in the split information.
    """
    saved = ENTROPY.loss(pooled(branches)) - Bits.sum(map(ENTROPY.loss, branches))
    sizes = [weight(branch) for branch in branches]
    spread = ENTROPY.loss(dict(enumerate([*sizes, sample.total - sum(sizes)])))
    return Candidate(split, sample.per_row(saved, ENTROPY), sample.per_row(spread, ENTROPY))


def multiway_split(seen: Tabulation) -> Categories:
    """One branch for each value at the node."""
    return Categories(seen.column.name, tuple((seen.column.value(k),) for k in seen.keys), None)


def id3_candidates(sample: Sample) -> list[Candidate]:
    """One candidate for each feature that has two or more values at the node."""
    tabulations = map(sample.tabulate, sample.data.features)
    return [scored(sample, multiway_split(t), t.tables) for t in tabulations if len(t.keys) > 1]


def choose_id3(sample: Sample, rules: ID3Rules) -> Candidate | None:
    """The first feature of the best score, or None if the node is to be a leaf."""
    best = greatest(id3_candidates(sample), rules.criterion)
    return best[0] if best and best[0].score(rules.criterion) >= rules.min_gain else None
