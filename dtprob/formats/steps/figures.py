"""Numbers and counts as a worked solution shows them. "=" is exact, and "≈" is rounded."""

from collections.abc import Sequence
from decimal import Context, Decimal
from fractions import Fraction

from dtprob.exact import Bits, Exact, Quotient, Rational, fraction_text, rational_text
from dtprob.probability import Distribution
from dtprob.tree.cells import brief
from dtprob.tree.features import quoted

PLACES = 6

MAX_FORM = 200
"""A closed form of more characters is left out."""

MAX_LISTED = 12
"""A list of more branches, classes or tests is cut short."""


def decimal(x: Exact) -> str:
    """Correctly rounded to six places or, if it is tiny or huge, to six digits.

    >>> decimal(Fraction(2, 3)), decimal(Fraction(1, 3 * 10**9)), decimal(0)
    ('0.666667', '3.33333e-10', '0.000000')
    """
    if x == 0 or Fraction(1, 10**4) <= x < 10**15 or -(10**15) < x <= -Fraction(1, 10**4):
        return f"{Decimal(int(round(x, PLACES) * 10**PLACES)).scaleb(-PLACES):f}"
    near = Fraction(float(x) if isinstance(x, (Bits, Quotient)) else x)
    return f"{Context(prec=PLACES).divide(near.numerator, near.denominator):.{PLACES - 1}e}"


def equation(name: str, value: Exact, *working: str) -> str:
    """The name, any working, the closed form and the decimal.

    >>> equation("gain", Fraction(4, 15), "2/3 - 2/5"), equation("gain", Fraction(1, 4))
    ('gain = 2/3 - 2/5 = 4/15 ≈ 0.266667', 'gain = 1/4 = 0.25')
    """
    exact = value.as_fraction() if isinstance(value, (Bits, Quotient)) else value
    closed = str(value) if exact is None else fraction_text(exact)
    forms = [form for form in (*working, closed) if 0 < len(form) <= MAX_FORM]
    ends = exact is not None and Fraction(decimal(exact)) == exact
    if exact is not None and ends:
        forms.append(rational_text(exact))
    return " = ".join([name, *dict.fromkeys(forms)]) + ("" if ends else f" ≈ {decimal(value)}")


def amount(x: Exact) -> str:
    """A limit or a price, within a sentence."""
    return f"~{decimal(x)}" if isinstance(x, (Bits, Quotient)) else brief(x)


def share(part: Rational, whole: Rational) -> str:
    """A part of a whole, left unreduced if both are counts.

    >>> share(4, 14), share(Fraction(1, 2), 3)
    ('4/14', '1/6')
    """
    if part.denominator == whole.denominator == 1:
        return f"{fraction_text(part)}/{fraction_text(whole)}"
    return fraction_text(Fraction(part, whole))


def listed(items: Sequence[str], separator: str = ", ") -> str:
    """The first items, and the number of any others."""
    rest = len(items) - MAX_LISTED
    return separator.join([*items[:MAX_LISTED], *[f"and {rest:,} more"] * (rest > 0)])


def summary(d: Distribution, statistic: str) -> str:
    """The weight of each class, or the weight and centre of a numeric target."""
    if statistic == "mode":
        return listed([f"{quoted(y)}: {brief(w)}" for y, w in d.counts()])
    return f"n = {brief(d.total)}, {statistic} {brief(getattr(d, statistic))}"
