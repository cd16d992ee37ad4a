"""Each library's dialect, as frozen data. Derive your own with `attrs.evolve`."""

import os
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

from attrs import Attribute, evolve, field, frozen

from dtprob.errors import DataError, checked_name
from dtprob.exact import Rational, rational
from dtprob.oracle.options import Options, checked_fields, read_object
from dtprob.spec.rules import one_of

ROUNDING = Fraction(1, 10**12)
"""A shortfall of at most this part of the node's impurity is put down to floating point."""

_EPSILON = Fraction(1, 2**52)


def _decides_something(_: object, attribute: "Attribute[Any]", part: Rational) -> None:
    if not 0 <= part <= Fraction(1, 100):
        raise DataError(f"{attribute.name} must be from 0 to 0.01, not {float(part):g}")


def _tolerance(default: Rational = 0) -> Any:
    return field(default=default, converter=rational, validator=_decides_something)


def _number() -> Any:
    return field(default=0, converter=rational)


@frozen(kw_only=True)
class Accepts:
    """The inputs that a library takes. The conformance kit sends it no others.

    Each of `numbers`, `categories`, `missing`, `weights`, `zero_weights`, `classification` and
    `regression` is true or false.
    """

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
    """What a report calls it."""
    versions: tuple[str, ...] = ()
    """The versions of the library that this profile was checked against."""
    accepts: Accepts = Accepts()
    """The inputs that the library takes."""
    defaults: Options = Options()
    """The settings that a model need not state."""
    family: str = one_of("cart", "id3", "c45")
    """Two-way splits; a branch for each value; or that, with thresholds for numbers."""
    greedy: bool = True
    """If not, the whole tree has the least loss + alpha x leaves within `max_depth`."""
    reference: bool = False
    """Whether C4.5's own rules count as the textbook, and so are not reported as conventions."""

    precision: str = one_of("float64", "float32", "exact")
    """What features are cast to."""
    target_precision: str = one_of("same", "float64", "float32")
    """What targets and leaves are held in; by default the "same" as features."""
    tolerance: Rational = _tolerance(ROUNDING)
    """The bound on `rounding`, as a part of the node's impurity."""
    leaf_tolerance: Rational = _tolerance()
    """How far off a leaf may be, as a part of its largest target, or as a probability."""
    merge_within: Rational = _number()
    """No threshold falls between neighbours this close, added in the library's precision."""
    slack: Rational = _tolerance()
    """ID3 and C4.5: scores and weights this close compare as equal."""
    slack_in_tests: bool = True
    """So do a value and a threshold."""

    missing: str = one_of("both_sides", "share", "heaviest", "surrogates")
    """Missing values are tried on each side; or are left out of the score, and routed as named."""
    rpart_routing: bool = False
    """Surrogates follow rpart where it differs from dtprob: see `check/surrogates.py`."""
    unseen_missing: str = one_of("any", "heavier", "more_rows")
    """Its side at a node that saw none: the heavier, or else the first; or that with more rows,
    or else the second."""
    thresholds: str = one_of("any", "midpoint")
    """Where a threshold lies between the two values that it parts."""
    subsets: str = one_of("all", "ordered", "ordered_if_many")
    """Which partitions of categories are tried. "ordered" applies to two classes and to means."""
    empty_branches: bool = False
    """A category with no row at the node still gets a leaf."""

    zero_gain_splits: bool = True
    """A split that gains nothing is still taken, so that XOR is learned."""
    negligible_gain: Rational = _tolerance()
    """A gain of at most this part of the greatest met so far counts as none."""
    pure_below: Rational = _tolerance()
    """A node of at most this impurity counts as pure."""
    limits_count_rows: bool = False
    """`min_split` and `min_leaf` count rows, not weight."""
    float_fractions: bool = False
    """A limit given as a fraction is multiplied out in floating point."""
    weighted_min_gain: bool = False
    """A gain is multiplied by the node's part of the total weight before `min_gain` applies."""
    min_gain_slack: Rational = _tolerance()
    """A gain may be this far below `min_gain`."""

    relative_alpha: bool = False
    """`alpha` is a part of the root's loss."""
    prunes_at_zero: bool = False
    """An `alpha` of 0, which users set to turn pruning off, still cuts what saves nothing."""
    prunes_while_growing: bool = False
    """Growth gives up where a guess says that it will not pay: see `check/early_pruning.py`."""

    spark_growth: bool = False
    """Sums come by subtraction, and a draw may hold no feature that varies."""
    merged_leaves: bool = False
    """With that, leaves of one class are merged. Such a leaf is judged by regrowth."""

    cut_penalty: bool = False
    """A rule of `dtprob.C45Rules`. So are `scaled_minimum`, `observed_thresholds`, `collapse`,
    `average_gain_filter`, `skip_many_valued`, `filter_slack`, `collapse_slack`, `prune_slack`."""
    scaled_minimum: bool = False
    observed_thresholds: bool = False
    average_gain_filter: bool = False
    filter_slack: Rational = _number()
    skip_many_valued: bool = False
    collapse: bool = False
    collapse_slack: Rational = _number()
    prune_slack: Rational = _number()
    counts_rows: bool = False
    """The rule for many-valued features counts rows, and a threshold needs its minimum in rows."""
    one_against_rest: bool = False
    """A test of categories sets one against all the others, as J48's -B does."""
    first_ties: bool = False
    """Ties go to the first column and the lowest threshold, also in parts that were pruned away."""

    @property
    def has_single_targets(self) -> bool:
        """Whether targets and leaves are float32."""
        return self.target_precision.replace("same", self.precision) == "float32"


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
    versions=("1.6", "1.7", "1.8", "1.9", "1.10"),
    accepts=evolve(_EVERYTHING, categories=False),
    precision="float32",
    target_precision="float64",
    unseen_missing="more_rows",
    thresholds="midpoint",
    subsets="ordered",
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
    rpart_routing=True,
    thresholds="midpoint",
    subsets="ordered",
    zero_gain_splits=False,
    negligible_gain=Fraction(1, 10**10),
    limits_count_rows=True,
    relative_alpha=True,
    prunes_at_zero=True,
    prunes_while_growing=True,
)

SPARK = Profile(
    name="spark",
    versions=("4.3",),
    accepts=evolve(_EVERYTHING, missing=False),
    subsets="ordered",
    zero_gain_splits=False,
    pure_below=_EPSILON,
    limits_count_rows=True,
    spark_growth=True,
    merged_leaves=True,
)

J48 = evolve(
    C45,
    name="weka-j48",
    versions=("3.6", "3.9"),
    reference=False,
    accepts=Accepts(categories=True, missing=True, weights=True),
    counts_rows=True,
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

PROFILES = {
    profile.name: profile for profile in (CART, ID3, C45, SKLEARN, RPART, SPARK, J48, WEKA_ID3)
}


def as_profile(profile: Profile | str | Mapping[str, Any] | os.PathLike[str]) -> Profile:
    """The profile itself, the one of this name, or the one in a JSON object or a .json file.

    The object has the fields that differ from those of its "base", by default cart.

    >>> as_profile({"base": "rpart", "name": "mine", "precision": "float32"}).missing
    'surrogates'
    """
    if isinstance(profile, Profile):
        return profile
    if isinstance(profile, os.PathLike) or (isinstance(profile, str) and profile[-5:] == ".json"):
        profile = read_object(Path(profile), "profile")
    if not isinstance(profile, Mapping):
        return PROFILES[checked_name("profile", profile, PROFILES)]
    given = {"name": "a profile of its own", **profile}
    base = PROFILES[checked_name("base profile", given.pop("base", "cart"), PROFILES)]
    given.setdefault("versions", base.versions if given["name"] == base.name else ())
    return evolve(base, **checked_fields(base, given))
