"""How long Coq takes to certify scikit-learn's trees: `python -m tests.benchmarks.certify`."""

import os

from sklearn.datasets import make_classification, make_friedman1
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from dtprob.oracle import certify


def cpu_seconds():
    """Of this process and of Coq."""
    return sum(os.times()[:4])


def main():
    two = make_classification(1000, 20, n_informative=10, flip_y=0.05, random_state=0)
    five = make_classification(1000, 20, n_informative=10, n_classes=5, random_state=0)
    numbers = make_friedman1(1000, 20, noise=1, random_state=0)
    # With such weights, scikit-learn splits some pure nodes unless it is asked for a gain.
    balanced = {"class_weight": "balanced", "min_impurity_decrease": 1e-9}
    certify({"nodes": [{"prediction": "a"}]}, [[0]], ["a"])  # compiles the proofs if need be
    print("| Table, 1,000 x 20 | Criterion | Nodes | Time |")
    print("| --- | --- | --- | --- |")
    for name, table, criterion, options in [
        ("2 classes", two, "gini", {}),
        ("2 classes", two, "entropy", {}),
        ("5 classes", five, "gini", {}),
        ("5 classes", five, "entropy", {}),
        ("2 classes, balanced weights", two, "gini", balanced),
        ("2 classes, balanced weights", two, "entropy", balanced),
        ("Targets of 17 digits", numbers, "squared_error", {}),
    ]:
        kind = DecisionTreeRegressor if table is numbers else DecisionTreeClassifier
        model = kind(criterion=criterion, random_state=0, **options).fit(*table)
        start = cpu_seconds()
        assert certify(model, *table).ok
        took = cpu_seconds() - start
        print(f"| {name} | {criterion} | {model.tree_.node_count:,} | {took:.1f} s |", flush=True)


if __name__ == "__main__":
    main()
