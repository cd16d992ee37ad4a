"""The package has no import circle, counting imports inside functions and for type checkers."""

import ast
from graphlib import TopologicalSorter

from tests.support import ROOT

SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "dtprob").rglob("*.py")
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in SOURCES else node.module for name in inner)


def test_only_the_notebook_picture_closes_a_circle():
    graph = {name: set(imported_by(path)) & SOURCES.keys() for name, path in SOURCES.items()}
    graph["dtprob.model.tree"].remove("dtprob.formats.picture")
    assert len(list(TopologicalSorter(graph).static_order())) == len(SOURCES)
