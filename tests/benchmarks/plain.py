"""The plain path and `optimal` beside their peers: `python -m tests.benchmarks.plain`."""

import time

import numpy as np
from pystreed import STreeDClassifier
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.tree import DecisionTreeClassifier

import dtprob
from tests.support import real_table


def seconds(work):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def cases():
    def greedy(name, learner, X, y, data=None):
        data = data or dtprob.Dataset.from_arrays(X, y)
        peer = DecisionTreeClassifier()
        return name, lambda: learner(data, engine="plain"), "scikit-learn", lambda: peer.fit(X, y)

    yield greedy(
        "`cart`, breast cancer, 569 x 30", dtprob.cart, *load_breast_cancer(return_X_y=True)
    )
    credit = real_table("credit-g")
    codes = np.column_stack([column.keys for column in credit.features])
    yield greedy("`cart`, credit-g, 1,000 x 20", dtprob.cart, codes, credit.y, credit)
    yield greedy("`c45`, credit-g", dtprob.c45, codes, credit.y, credit)
    draw = np.random.default_rng(0)
    X, y = make_classification(2000, 10, n_informative=8, n_classes=3, flip_y=0.05, random_state=0)
    X[draw.random(X.shape) < 0.1] = np.nan
    yield greedy("`c45`, 2,000 x 10, 10% missing", dtprob.c45, X, y)
    bits, labels = draw.integers(0, 2, (1000, 20)), draw.integers(0, 2, 1000)
    yield (
        "`optimal`, depth 3, 1,000 x 20 binary",
        lambda: dtprob.optimal(dtprob.Dataset.from_arrays(bits, labels)),
        "pystreed",
        lambda: STreeDClassifier(max_depth=3, cost_complexity=0).fit(bits, labels),
    )


if __name__ == "__main__":
    print("| Work | Seconds | Times the peer's time | Peer |\n| --- | --- | --- | --- |")
    for name, own, peer_name, peer in cases():
        taken = seconds(own)
        print(f"| {name} | {taken:.2f} | {taken / seconds(peer):.0f} | {peer_name} |")
