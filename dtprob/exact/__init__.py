"""Exact numbers: rationals read from floats and text, `Bits`, and quotients of `Bits`."""

from dtprob.exact.bits import Bits, Exact, Loss, Quotient, add_up, log2
from dtprob.exact.rationals import (
    Number,
    Rational,
    common_scale,
    from_float,
    parse_decimal,
    rational,
    rational_text,
    unscaled,
)

__all__ = [
    "Bits",
    "Exact",
    "Loss",
    "Number",
    "Quotient",
    "Rational",
    "add_up",
    "common_scale",
    "from_float",
    "log2",
    "parse_decimal",
    "rational",
    "rational_text",
    "unscaled",
]
