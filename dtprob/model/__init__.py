"""The fitted `Tree`: nodes, with the rules that grew them and the way to read new rows."""

from dtprob.model.tree import Tree, as_tree
