"""The kernels' side of an algorithm: its limits, and its choice at one node."""

import math
from typing import NamedTuple

import numpy as np

from dtprob.data import Dataset
from dtprob.engine.jit import inlined
from dtprob.engine.search.arrays import OPEN, Choice, Scratch, SortedTable, undivided
from dtprob.engine.search.c45 import C45Limits, choose_c45
from dtprob.engine.search.cart import CARTLimits, choose_cart
from dtprob.engine.search.encode import gain_limit, weight_limit
from dtprob.engine.search.id3 import ID3Limits, choose_id3
from dtprob.engine.search.survey import survey
from dtprob.spec.c45 import C45, MAX_SCALED_MINIMUM
from dtprob.spec.rules import CARTRules, ID3Rules


class Limits(NamedTuple):
    """One algorithm's limits. Numba compiles only the search whose limits are not None."""

    id3: ID3Limits | None = None
    c45: C45Limits | None = None
    cart: CARTLimits | None = None


def limits_of(search: ID3Rules | C45 | CARTRules, data: Dataset, table: SortedTable) -> Limits:
    """The rules in the table's units."""
    if isinstance(search, ID3Rules):
        return Limits(id3=ID3Limits(search.criterion == "gain_ratio", gain_limit(search.min_gain)))
    if isinstance(search, CARTRules):
        min_split = weight_limit(table, max(search.min_split, 2 * search.min_leaf))
        min_leaf = weight_limit(table, search.min_leaf)
        return Limits(cart=CARTLimits(min_split, min_leaf, gain_limit(search.min_gain)))
    rules, divisor = search.rules, 10 * search.n_classes
    scaled_from = math.inf
    if rules.scaled_minimum and table.whole:
        scaled_from = min(math.floor(rules.min_leaf * divisor * int(table.one)) + 1, 1 << 53)
    elif rules.scaled_minimum:
        scaled_from = weight_limit(table, rules.min_leaf * divisor)
    c45 = C45Limits(
        by_ratio=rules.criterion == "gain_ratio",
        min_split=weight_limit(table, 2 * rules.min_leaf),
        min_leaf=weight_limit(table, rules.min_leaf),
        divisor=float(divisor),
        scaled_from=float(scaled_from),
        max_minimum=weight_limit(table, MAX_SCALED_MINIMUM),
        cut_penalty=bool(rules.cut_penalty),
        average_gain_filter=bool(rules.average_gain_filter),
        filter_slack=gain_limit(rules.filter_slack),
        averaged=np.array([*map(search.is_averaged, data.names)], np.bool_),
        fractional_missing=bool(rules.fractional_missing),
    )
    return Limits(c45=c45)


@inlined
def choose(
    table: SortedTable,
    s: Scratch,
    start: int,
    end: int,
    id3: ID3Limits | None,
    c45: C45Limits | None,
    cart: CARTLimits | None,
) -> Choice:
    """The choice at a node that is not pure. The last three arguments are a `Limits`."""
    node = survey(table, s, start, end)
    if node.error < math.inf:
        if id3 is not None:
            return choose_id3(table, s, node, id3)
        if c45 is not None:
            return choose_c45(table, s, node, c45)
        if cart is not None:
            return choose_cart(table, s, node, cart)
    return undivided(OPEN, False)
