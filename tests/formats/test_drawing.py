import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtprob import DataError, LimitError
from dtprob.formats.drawing import MAX_PIXELS, Box, labelled_dot, render_png, render_svg
from dtprob.formats.folding import fold_for_drawing
from tests.formats.examples import ODD_TEXTS, texts


def halves(n):
    return [2 * n, 2 * n + 1] if n < 1024 else []


def box(n):
    return Box(f"node {n}", edge=f"to {n}")


@given(
    steps=st.lists(st.integers(1, 30), max_size=80),
    marks=st.sets(st.integers(0, 80)),
    max_depth=st.none() | st.integers(0, 4),
)
def test_marks_are_shown_and_hang_from_their_ancestors(steps, marks, max_depth):
    parent = {i: max(0, i - step) for i, step in enumerate(steps, 1)}
    shown = fold_for_drawing(
        0, lambda n: [c for c in parent if parent[c] == n], marks.__contains__, max_depth
    )
    assert {item.node for item in shown if item.marked} == marks & {0, *parent}
    for item in shown[1:]:
        above = item.node
        for _ in range(item.skipped):
            above = parent[above]
        assert (above, parent[above]) == (item.via, shown[item.parent].node)


def test_a_big_tree_folds_to_16_boxes_across():
    shown = texts(render_svg(labelled_dot(1, halves, box)))
    assert shown.count("+ 64 leaves below") == 16


def test_a_wide_node_keeps_its_marked_child():
    source = labelled_dot(0, lambda n: [] if n else range(1, 501), box, marked=lambda n: n == 400)
    svg = render_svg(source)
    assert {"node 400", "491 more branches"} <= set(texts(svg))
    assert svg.count("node marked") == 1


def test_a_mark_at_depth_5000():
    source = labelled_dot(
        0, lambda n: [n + 1] * (n < 5000), box, marked=lambda n: n == 5000, max_depth=0
    )
    # The line from the root bears the root's own test, not that of a node far below.
    assert set(texts(render_svg(source))) == {
        *("node 0", "to 1", "then 4,998 levels not shown"),
        *("node 4999", "to 5000", "node 5000"),
    }


@pytest.mark.parametrize("text", [text for text in ODD_TEXTS if text.isprintable()])
def test_text_stays_text(text):
    source = labelled_dot(0, lambda n: [] if n else [1], lambda _: Box(text, [text], text))
    assert texts(render_svg(source)) == [text] * 5


def test_control_characters_are_spelled_out():
    source = labelled_dot(0, lambda _: [], lambda _: Box("a\0\x1b\ud800", [""]))
    assert r"a\x00\x1b\ud800" in texts(render_svg(source))


def test_endless_text_is_cut_short_in_plain_sight():
    shown = texts(render_svg(labelled_dot(0, lambda _: [], lambda _: Box("x" * 32_000))))
    assert shown == ["x" * 32] * 11 + ["… and 989 more lines"]


def test_too_many_boxes():
    with pytest.raises(LimitError, match="2,047 boxes"):
        render_svg(labelled_dot(1, halves, box, max_depth=10))


def test_a_very_wide_png_is_scaled_down():
    png = render_png(labelled_dot(0, lambda n: [] if n else range(1, 400), box, max_depth=1))
    width, height = struct.unpack(">II", png[16:24])
    assert 30_000 < width < 32_768 and width * height < MAX_PIXELS


@pytest.mark.parametrize("depth", [-1, 1.5])
def test_bad_depth(depth):
    with pytest.raises(DataError, match="whole number"):
        labelled_dot(1, halves, box, max_depth=depth)
