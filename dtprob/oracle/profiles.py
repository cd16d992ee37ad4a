"""Each library's dialect, as frozen data. Derive your own with `attrs.evolve`."""

from fractions import Fraction
from typing import Any

from attrs import evolve, field, frozen

from dtprob.errors import checked_name
from dtprob.exact import Loss, Rational, rational
from dtprob.spec.criteria import Criterion
from dtprob.spec.rules import one_of

ROUNDING = Fraction(1, 10**12)
"""A shortfall of at most this part of the node's impurity is put down to floating point."""

_EPSILON = Fraction(1, 2**52)


def _number(default: Rational = 0) -> Any:
    return field(default=default, converter=rational)


@frozen(kw_only=True)
class Options:
    """The settings of one fit. A profile says how its library reads them.

    With no `criterion`, it is Gini for classes and squared error for other targets.
    """

    criterion: str | Criterion | None = None
    max_depth: int | None = None
    min_split: Rational = 0
    min_leaf: Rational = 0
    min_split_fraction: Rational = 0
    """As `min_split`, but a part of the table's rows, rounded up."""
    min_leaf_fraction: Rational = 0
    min_weight_fraction: Rational = 0
    """The part of the total weight that each side of a split needs."""
    min_gain: Loss = 0
    max_leaves: int | None = None
    """Growth is best first, and ends at this many leaves."""
    max_features: int | None = None
    """Each node draws this many features at random."""
    alpha: Loss | None = None
    """The price of a leaf in cost-complexity pruning, or None for no such pruning."""
    pruning_loss: str = "impurity"
    confidence: Rational | None = None
    """The confidence of C4.5's error-based pruning, or None for no such pruning."""
    subtree_raising: bool = True
    pruned_otherwise: bool = False
    """It was pruned in a way that cannot be judged, as on held-out rows. Its splits still can."""


@frozen(kw_only=True)
class Accepts:
    """The inputs that a library takes. The conformance kit sends it no others."""

    numbers: bool = True
    categories: bool = False
    missing: bool = False
    weights: bool = False
    zero_weights: bool = False
    classification: bool = True
    regression: bool = False


@frozen(kw_only=True)
class Profile:
    """The rules by which a library grows and prunes. The defaults are the textbook's CART.

    >>> import attrs
    >>> attrs.evolve(CART, name="mine", zero_gain_splits=False).precision
    'float64'
    """

    name: str
    versions: tuple[str, ...] = ()
    """The versions of the library that this profile was checked against."""
    accepts: Accepts = Accepts()
    defaults: Options = Options()
    family: str = one_of("cart", "id3", "c45")
    """Two-way splits; a branch for each value; or that, with thresholds for numbers."""
    greedy: bool = True
    """If not, the whole tree has the least loss + alpha x leaves within `max_depth`."""
    reference: bool = False
    """Whether C4.5's own rules count as the textbook, and so are not reported as conventions."""

    precision: str = one_of("float64", "float32", "exact")
    """What features are cast to. Unless this is "exact", targets are doubles."""
    tolerance: Rational = _number(ROUNDING)
    """The bound on `rounding`, as a part of the node's impurity."""
    merge_within: Rational = _number()
    """No threshold falls between neighbours this close, added in the library's precision."""
    slack: Rational = _number()
    """ID3 and C4.5: scores and weights this close compare as equal."""

    missing: str = one_of("both_sides", "share", "heaviest", "surrogates")
    """Missing values are tried on each side; or are left out of the score, and routed as named."""
    subsets: str = one_of("all", "ordered", "ordered_if_many")
    """Which partitions of categories are tried. "ordered" applies to two classes and to means."""
    empty_branches: bool = False
    """A category with no row at the node still gets a leaf."""

    zero_gain_splits: bool = True
    """A split that gains nothing is still taken, so that XOR is learned."""
    negligible_gain: Rational = _number()
    """A gain of at most this part of the root's loss (for numbers, the node's) counts as none."""
    pure_below: Rational = _number()
    """A node of at most this impurity counts as pure."""
    limits_count_rows: bool = False
    """`min_split` and `min_leaf` count rows, not weight."""
    float_fractions: bool = False
    """A limit given as a fraction is multiplied out in floating point."""
    weighted_min_gain: bool = False
    """A gain is multiplied by the node's part of the total weight before `min_gain` applies."""
    min_gain_slack: Rational = _number()
    """A gain may be this far below `min_gain`."""

    relative_alpha: bool = False
    """`alpha` is a part of the root's loss."""
    prunes_at_zero: bool = False
    """An `alpha` of 0, which users set to turn pruning off, still cuts what saves nothing."""
    pruning_shortcuts: bool = False
    """Pruning does not always look past a split that fails to pay for itself."""

    cut_penalty: bool = False
    """This and the rest are C4.5's rules, as `dtprob.C45Rules` describes them."""
    scaled_minimum: bool = False
    observed_thresholds: bool = False
    average_gain_filter: bool = False
    filter_slack: Rational = _number()
    skip_many_valued: bool = False
    collapse: bool = False
    collapse_slack: Rational = _number()
    prune_slack: Rational = _number()
    first_ties: bool = False
    """Ties go to the first column and the lowest threshold, also in parts that were pruned away."""


_EVERYTHING = Accepts(
    categories=True, missing=True, weights=True, zero_weights=True, regression=True
)

CART = Profile(name="cart", accepts=_EVERYTHING)
"""The textbook's CART, in floating point."""

ID3 = Profile(
    name="id3",
    family="id3",
    accepts=evolve(_EVERYTHING, numbers=False, regression=False),
    defaults=Options(criterion="entropy"),
    missing="share",
)
"""The textbook's ID3, in floating point."""

C45 = Profile(
    name="c45",
    family="c45",
    reference=True,
    accepts=evolve(_EVERYTHING, regression=False),
    defaults=Options(criterion="gain_ratio", min_leaf=2),
    missing="share",
    zero_gain_splits=False,
    cut_penalty=True,
    scaled_minimum=True,
    observed_thresholds=True,
    average_gain_filter=True,
    filter_slack=Fraction(1, 1000),
    skip_many_valued=True,
    collapse=True,
    collapse_slack=Fraction(1, 1000),
    prune_slack=Fraction(1, 10),
)
"""C4.5 Release 8, in floating point. It is unpruned unless the options give a `confidence`."""

SKLEARN = Profile(
    name="scikit-learn",
    versions=("1.9.1",),
    accepts=evolve(_EVERYTHING, categories=False),
    precision="float32",
    merge_within=Fraction(1, 10**7),
    pure_below=_EPSILON,
    limits_count_rows=True,
    float_fractions=True,
    weighted_min_gain=True,
    min_gain_slack=_EPSILON,
)

RPART = Profile(
    name="rpart",
    versions=("4.1.19",),
    accepts=evolve(_EVERYTHING, zero_weights=False),
    missing="surrogates",
    subsets="ordered",
    zero_gain_splits=False,
    negligible_gain=Fraction(1, 10**10),
    limits_count_rows=True,
    relative_alpha=True,
    prunes_at_zero=True,
    pruning_shortcuts=True,
)

J48 = evolve(
    C45,
    name="weka-j48",
    versions=("3.6.14",),
    reference=False,
    accepts=Accepts(categories=True, missing=True),
    merge_within=Fraction(1, 10**5),
    slack=Fraction(1, 10**6),
    empty_branches=True,
)

WEKA_ID3 = evolve(
    ID3,
    name="weka-id3",
    versions=("3.6.14",),
    accepts=Accepts(numbers=False, categories=True),
    slack=Fraction(1, 10**6),
    empty_branches=True,
    zero_gain_splits=False,
)

PROFILES = {profile.name: profile for profile in (CART, ID3, C45, SKLEARN, RPART, J48, WEKA_ID3)}


def as_profile(profile: Profile | str) -> Profile:
    """The profile itself, or the one of this name.

    >>> as_profile("rpart").versions
    ('4.1.19',)
    """
    if isinstance(profile, Profile):
        return profile
    return PROFILES[checked_name("profile", profile, PROFILES)]
