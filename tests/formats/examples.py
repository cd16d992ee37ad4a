"""Trees and texts that every format must cope with."""

from fractions import Fraction
from xml.etree import ElementTree

from dtprob import Branch, Distribution, Feature, Kind, Leaf, Threshold, Tree

ODD_TEXTS = [
    "it's",
    'a "b"',
    "<b>x</b>",
    "a&amp;b &#65;",
    "\\N \\\\ \\",
    "'); SELECT 1; --",
    "*/ ? :a $1",
    "=1+1",
    "a|b *c* _d_ `e` [f](g)",
    "\\input{x} 5% #1 ~^",
    "two\nlines",
    "nul\0",
    "no\xa0break",
    "色泽",
]


def texts(svg):
    """Each line of text in a picture."""
    elements = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [element.text.replace("\xa0", " ").strip() for element in elements]


def chain(depth, missing=1):
    """CART's tree for x = 0 to `depth` with labels that alternate."""
    leaves = [Leaf(Distribution({"ab"[i % 2]: 1})) for i in range(depth + 1)]
    node = leaves[-1]
    for i in reversed(range(depth)):
        node = Branch(Threshold("x", i + Fraction(1, 2), missing), (leaves[i], node))
    return Tree(node, (Feature("x", Kind.NUMERIC),), "y")
