"""The manual's images. To draw them again: python -m tests.formats.images"""

import io
import random

from matplotlib import rc_context
from matplotlib.figure import Figure

import dtprob
from tests.support import ROOT, table

FOLDER = ROOT / "docs" / "images"


def plots():
    rng = random.Random(0)
    x, y = ([round(rng.random(), 2) for _ in range(120)] for _ in "xy")
    labels = ["yes" if a * b + rng.random() / 4 > 0.35 else "no" for a, b in zip(x, y, strict=True)]
    data = table(labels, width=x, height=y)
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    dtprob.plot_cells(dtprob.cart(data, max_depth=3), data, ax=left)
    dtprob.plot_impurity(ax=middle)
    dtprob.plot_pruning_path(dtprob.cart(data), ax=right)
    return as_svg(figure)


def bias():
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    dtprob.plot_bias(dtprob.datasets.load("weather"), ax=figure.subplots())
    return as_svg(figure)


def as_svg(figure):
    svg = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "dtprob"}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


IMAGES = {
    "weather.svg": lambda: dtprob.to_svg(dtprob.id3(dtprob.datasets.load("weather"))),
    "plots.svg": plots,
    "bias.svg": bias,
}

if __name__ == "__main__":
    for name, draw in IMAGES.items():
        (FOLDER / name).write_text(draw(), "utf-8")
