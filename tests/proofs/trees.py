"""Seeded trees for the Coq checker: right ones with their ties broken at random, and spoiled ones.

A spoiled tree mostly keeps true records, so that only the rule it breaks can give it away.
"""

from fractions import Fraction

import numpy as np
from attrs import evolve

import dtprob
from dtprob.oracle import Claim, adapt
from dtprob.oracle.fitted import preorder

LIMITS = {
    "max_depth": [1, 2, 3],
    "min_split": [3, 6, Fraction(5, 2)],
    "min_leaf": [2, 3, Fraction(1, 2)],
    "min_gain": [Fraction(1, 50), Fraction(1, 8), Fraction(1, 2)],
}
SKLEARN_LIMITS = {
    "max_depth": [1, 2, 3],
    "min_samples_split": [3, 6, 0.3],
    "min_samples_leaf": [2, 3, 0.125],
    "min_weight_fraction_leaf": [0.125, 0.25],
    "min_impurity_decrease": [0.02, 0.125],
}
CRITERIA = ["gini", "entropy", "squared_error"]


def pick(draw, choices):
    return choices[draw.integers(len(choices))]


def some(draw, choices):
    return {name: pick(draw, values) for name, values in choices.items() if draw.random() < 0.2}


def table(draw, categories, missing, regression):
    """Columns, targets and weights. Few values, and a mirrored column, make ties common."""
    n, columns = pick(draw, [4, 8, 12, 20, 32]), {}
    for j in range(draw.integers(2, 4)):
        cells = draw.integers(0, pick(draw, [2, 3, 5]), n).tolist()
        if draw.random() < categories:
            cells = [f"c{v}" for v in cells]
        elif draw.random() < 0.4:
            cells = draw.normal(size=n).round(1).tolist()
        lost = draw.random(n) < (pick(draw, [0, 0.25]) if missing else 0)
        columns[f"x{j}"] = [cells[0], *(None if lost[i] else cells[i] for i in range(1, n))]
    if draw.random() < 0.3:
        mirror = [x if x is None or isinstance(x, str) else -x for x in columns["x0"]]
        columns[f"x{len(columns)}"] = mirror
    y = np.r_[0, 1, draw.integers(0, draw.integers(2, 5), n - 2)]
    weights = np.r_[1, 1, draw.integers(0, 4, n - 2)] / pick(draw, [1, 4, 10, 3])
    return columns, y / 4 - 1 if regression else y, weights if draw.random() < 0.4 else None


def own_tree(draw, learner, criterion, spoil):
    """dtprob's tree, grown with the columns shuffled. To spoil it, a column is hidden."""
    cart = learner is dtprob.cart
    columns, y, weights = table(draw, 0.4 if cart else 1, cart, criterion == "squared_error")
    limits = {k: v for k, v in some(draw, LIMITS).items() if cart or k in ("max_depth", "min_gain")}
    shown = {str(name): columns[name] for name in draw.permutation(list(columns))[int(spoil) :]}
    tree = learner(dtprob.Dataset.from_arrays(shown, y, weights), criterion, **limits)
    data = dtprob.Dataset.from_arrays(columns, y, weights)
    (fitted,) = adapt(tree, data)
    return evolve(fitted, features=None, categorical=None, predictions=None), data


def sklearn_tree(draw, criterion, spoil):
    """scikit-learn's tree. To spoil it, a column is made constant."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    columns, y, weights = table(draw, 0, True, criterion == "squared_error")
    limits = some(draw, SKLEARN_LIMITS)
    if weights is not None:  # where limits count rows, the strict audit also asks about weight
        limits = {name: x for name, x in limits.items() if "samples" not in name}
        weights = np.ceil(weights * 4) / 4
    X = np.array(list(columns.values()), float).T
    shown = X.copy()
    shown[:, : int(spoil)] = 0
    kind = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    model = kind(criterion=criterion, random_state=draw.integers(100), **limits)
    data = dtprob.Dataset.from_arrays(X, y, weights)
    (fitted,) = adapt(model.fit(shown, y, weights), data)
    return evolve(fitted, predictions=None), data


def with_node(fitted, i, node):
    """The tree with one node replaced, less any nodes that are cut off."""
    nodes = [*fitted.nodes[:i], node, *fitted.nodes[i + 1 :]]
    place = {old: new for new, old in enumerate(preorder(nodes))}
    kept = (evolve(nodes[k], children=tuple(place[c] for c in nodes[k].children)) for k in place)
    return evolve(fitted, nodes=tuple(kept))


def other_limit(draw, fitted, i):
    names = ["max_depth", "min_gain"] if fitted.profile.family == "id3" else list(LIMITS)
    name = pick(draw, names)
    return evolve(fitted, options={**fitted.options, name: pick(draw, LIMITS[name])})


def other_criterion(draw, fitted, i):
    swap = {"gini": "entropy", "entropy": "gini"} if fitted.profile.family == "cart" else {}
    criterion = fitted.options["criterion"]
    return evolve(fitted, options={**fitted.options, "criterion": swap.get(criterion, criterion)})


def early_stop(draw, fitted, i):
    """Node i as a leaf with true records."""
    counts = {}
    for node in map(fitted.nodes.__getitem__, preorder(fitted.nodes, i)):
        for label, weight in (node.counts or {}).items():
            counts[label] = counts.get(label, 0) + weight
    leaf = Claim(counts=counts) if counts else evolve(fitted.nodes[i], question=None, children=())
    return with_node(fitted, i, leaf)


def other_question(draw, fitted, i):
    node = fitted.nodes[i]
    if (question := node.question) is None:
        return fitted
    changes = [{"missing": pick(draw, [0, 1, None])}]
    if question.threshold is not None:
        changes += [{"threshold": question.threshold + pick(draw, [-1, Fraction(-1, 2), 1])}]
        changes += [{"operator": pick(draw, ["<", ">", ">="])}]
    if question.groups is not None:
        changes += [{"groups": question.groups[::-1]}]
    return with_node(fitted, i, evolve(node, question=evolve(question, **pick(draw, changes))))


def other_record(draw, fitted, i):
    node = fitted.nodes[i]
    changes = [{"rows": int(draw.integers(1, 4))}, {"weight": int(draw.integers(1, 4))}]
    if node.prediction is not None:
        changes += [{"prediction": node.prediction + pick(draw, [-1, 1, 1e-9])}] * 3
    for name in "counts", "probabilities":
        if shares := getattr(node, name):
            first, *rest = shares
            changes += [{name: {k: shares[k] for k in rest}, "prediction": first}] * bool(rest)
            changes += [{name: {**shares, first: shares[first] + 1e-9}}]
    return with_node(fitted, i, evolve(node, **pick(draw, changes)))


SPOILERS = [other_limit, other_criterion, early_stop, other_question, other_record]


def generated(seed):
    """A `Fitted` tree and its table. Many attempts to spoil one leave it right, by a tie."""
    draw = np.random.default_rng(seed)
    hide, meddle = pick(draw, [(False, False)] + [(True, False)] * 3 + [(False, True)] * 8)
    if seed % 7 == 6:
        fitted, data = own_tree(draw, dtprob.id3, "entropy", hide)
    elif seed % 7 < 3:
        fitted, data = own_tree(draw, dtprob.cart, CRITERIA[seed % 7], hide)
    else:
        fitted, data = sklearn_tree(draw, CRITERIA[seed % 7 - 3], hide)
    if meddle:
        fitted = pick(draw, SPOILERS)(draw, fitted, int(draw.integers(len(fitted.nodes))))
    return fitted, data
