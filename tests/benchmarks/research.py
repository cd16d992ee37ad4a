"""One explanation on a large tree, beside shap: `python -m tests.benchmarks.research`."""

import time

import shap
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

import dtprob


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


if __name__ == "__main__":
    X, y = make_classification(56_000, 20, n_informative=10, flip_y=0.12, random_state=0)
    tree = dtprob.cart(dtprob.Dataset.from_arrays(X, y))
    peer = shap.TreeExplainer(DecisionTreeClassifier(random_state=0).fit(X, y))
    first, *later = (seconds(dtprob.explain, tree, row) for row in X[:10])
    theirs = min(seconds(peer.shap_values, X[i : i + 1]) for i in range(10))
    print(f"{tree.n_nodes:,} nodes: the first row {first:.2f} s, later ones {min(later):.2f} s")
    print(f"{min(later) / theirs:.0f} times the time of shap's floats")
