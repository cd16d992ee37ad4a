"""The colours of classes and of numbers, shared by pictures and plots."""

from dtprob.probability import Distribution, Value

# The first six are Okabe and Ito's, which stay apart for colour-blind readers.
PALETTE = (
    *("#e69f00", "#0072b2", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"),
    *("#6f4c9b", "#8c6d31", "#b5bd22", "#882255", "#17becf", "#3b4252"),
)
OTHER = "#b8c0c8"
NUMBER = PALETTE[1]


def class_colours(classes: Distribution) -> dict[Value, str]:
    """A colour for each class, in sorted order. If there are too many, for the heaviest.

    >>> class_colours(Distribution({"yes": 9, "no": 5}))
    {'no': '#e69f00', 'yes': '#0072b2'}
    """
    heaviest = set(sorted(classes, key=lambda y: -classes[y])[: len(PALETTE)])
    return dict(zip((y for y in classes if y in heaviest), PALETTE, strict=False))


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white: at strength 0 it is white, and at 1 itself.

    >>> tint("#000000", 0.2)
    '#cccccc'
    """
    return "#" + bytes(round(255 - (255 - c) * strength) for c in bytes.fromhex(colour[1:])).hex()
