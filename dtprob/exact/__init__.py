"""Exact numbers: rationals read from floats and text, `Bits`, and quotients of `Bits`."""

from dtprob.exact.bits import Bits, Exact, Loss, Quotient, add_up, log2
from dtprob.exact.rationals import (
    Number,
    Rational,
    common_scale,
    fraction_text,
    from_float,
    parse_decimal,
    rational,
    rational_text,
    unscaled,
)
