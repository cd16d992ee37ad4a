"""What a tree is: splits, nodes, cells and predictions. Nothing here learns."""

from dtprob.model.algorithms import Algorithm, C45Rules, CARTRules, ID3Rules, OptimalRules, Pruned
from dtprob.model.cells import Among, Cell, Condition, Interval, Rule
from dtprob.model.features import Feature
from dtprob.model.nodes import Branch, Leaf, Node
from dtprob.model.splits import Categories, Presence, Split, Threshold
from dtprob.model.tree import Approximation, Tree

__all__ = [
    "Algorithm",
    "Among",
    "Approximation",
    "Branch",
    "C45Rules",
    "CARTRules",
    "Categories",
    "Cell",
    "Condition",
    "Feature",
    "ID3Rules",
    "Interval",
    "Leaf",
    "Node",
    "OptimalRules",
    "Presence",
    "Pruned",
    "Rule",
    "Split",
    "Threshold",
    "Tree",
]
