"""The compiled path beside its peers: `python -m tests.benchmarks.speed [WORD ...]`.

With words, only the groups whose names hold one of them are run.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from functools import cache, partial

import numpy as np
import ydf
from attrs import evolve
from sklearn.datasets import make_classification, make_friedman1
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtprob
from dtprob import Dataset
from dtprob.oracle.adapters.programs import weka_jar
from tests.support import shared

SKLEARN = "scikit-learn"


def timed(work, runs=5, enough=3):
    """The least wall time of up to `runs` runs, stopping once they have taken `enough` seconds."""
    times = []
    while len(times) < runs and sum(times) < enough:
        result = None  # freeing the last tree is no part of making the next
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def fit(learner, X, y, *options, weights=None, categorical=(), **more):
    return learner(Dataset.from_arrays(X, y, weights, categorical), *options, **more)


def show(work, ours, peer="", theirs=None, remark=""):
    versus = (f"{theirs:.3f} s", f"{theirs / ours:.1f}x") if theirs else ("", "")
    print(f"| {work} | {ours:.3f} s | {peer} | {' | '.join(versus)} | {remark} |", flush=True)


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


@cache
def classes(n_rows=100_000):
    return make_classification(
        n_rows, 20, n_informative=10, n_classes=3, flip_y=0.05, random_state=0
    )


@cache
def our_fit(criterion):
    return timed(partial(fit, dtprob.cart, *classes(), criterion), runs=9)


@cache
def their_fit(criterion):
    model = DecisionTreeClassifier(criterion=criterion, random_state=0)
    return timed(partial(model.fit, *classes()), enough=5)


def classification():
    X, y = classes()
    learner = ydf.CartLearner(label="y", max_depth=-1, min_examples=1, validation_ratio=0.0)
    columns = {f"x{i}": np.ascontiguousarray(x) for i, x in enumerate(X.T)} | {"y": y}
    theirs, _ = timed(partial(learner.train, columns, verbose=0))
    for criterion in "gini", "entropy":
        work, (ours, tree) = f"`cart`, {criterion}, 100,000 x 20", our_fit(criterion)
        show(work, ours, SKLEARN, their_fit(criterion)[0], f"{tree.n_nodes:,} nodes")
        show(work, ours, "YDF", theirs)


def million():
    X, y = classes(1_000_000)
    for criterion in "gini", "entropy":
        ours, _ = timed(partial(fit, dtprob.cart, X, y, criterion), runs=3, enough=6)
        theirs, _ = timed(partial(DecisionTreeClassifier(criterion=criterion).fit, X, y), runs=1)
        growth = f"{ours / our_fit(criterion)[0]:.1f}x the time at 100,000"
        show(f"`cart`, {criterion}, 1,000,000 x 20", ours, SKLEARN, theirs, growth)


def memory():
    """In a new process, whose peak is then that of the fit. It reads Linux's figures."""
    X, y = classes(1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/X.npy", X)
        np.save(f"{folder}/y.npy", y)
        found = python(f"""
import re, time, dtprob, numpy as np
def size(name):
    return 1024 * int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
X, y = np.load("{folder}/X.npy"), np.load("{folder}/y.npy")
dtprob.cart(dtprob.Dataset.from_arrays(X[:99], y[:99]), engine="compiled")
before, start = size("VmRSS"), time.perf_counter()
dtprob.cart(dtprob.Dataset.from_arrays(X, y))
print(time.perf_counter() - start, size("VmHWM") - before)
""")
    seconds, extra = map(float, found.split())
    remark = f"extra memory {extra / X.nbytes:.1f}x the input array"
    show("`cart`, gini, 1,000,000 x 20, in a new process", seconds, remark=remark)


def regression():
    X, y = make_friedman1(100_000, 20, noise=1, random_state=0)
    ours, tree = timed(partial(fit, dtprob.cart, X, y, "squared_error"), enough=2)
    theirs, _ = timed(partial(DecisionTreeRegressor().fit, X, y))
    show("`cart`, squared error, 100,000 x 20", ours, SKLEARN, theirs, f"{tree.n_nodes:,} nodes")


def letters():
    path = shared("data", "LetterRecognition.csv")
    data = dtprob.read_table(path)
    X, y = np.array(data.X, float), np.array(data.y)
    theirs, _ = timed(partial(DecisionTreeClassifier().fit, X, y))
    show("`cart`, LetterRecognition", timed(partial(fit, dtprob.cart, X, y))[0], SKLEARN, theirs)
    j48 = ["java", "-cp", weka_jar(), "weka.classifiers.trees.J48", "-t", path, "-no-cv", "-o"]
    reports = [subprocess.check_output(j48, text=True, stderr=subprocess.STDOUT) for _ in range(2)]
    theirs = min(float(re.search(r"build model: ([\d.]+)", report)[1]) for report in reports)
    ours, tree = timed(partial(fit, dtprob.c45, X, y))
    show("`c45`, LetterRecognition", ours, "J48", theirs, f"{tree.n_nodes:,} nodes")


def audit():
    theirs, model = their_fit("gini")
    X, y = classes()
    dtprob.audit(DecisionTreeClassifier().fit(X[:99], y[:99]), X[:99], y[:99], engine="compiled")
    ours, _ = timed(partial(dtprob.audit, model, X, y), enough=2)
    show("`audit` of scikit-learn's 100,000-row tree", ours, "fitting it", theirs)


def predict():
    X, tree = classes()[0], our_fit("gini")[1]
    theirs, _ = timed(partial(their_fit("gini")[1].predict, X))
    show("`predict`, 100,000 rows", timed(partial(tree.predict, X))[0], SKLEARN, theirs)
    first, _ = timed(lambda: evolve(tree).predict(X))
    show("`predict`, a tree's first call", first, SKLEARN, theirs)


def hard():
    (X, y), rng = classes(), np.random.default_rng(0)
    ids, chain = rng.permutation(len(y))[:, None], np.arange(5001)[:, None]
    holes = np.where(rng.random(X.shape) < 0.02, np.nan, X)
    bins, cart, c45 = np.clip(X.round(), -5, 4), dtprob.cart, dtprob.c45
    for work, run in {
        "`cart`, a tree 5,000 deep": partial(fit, cart, chain, chain % 2),
        "`id3`, an ID column of 100,000": partial(fit, dtprob.id3, ids, y),
        "`c45`, that column": partial(fit, c45, ids, y, categorical=[0]),
        "`cart`, that column, 2 classes": partial(fit, cart, ids, y % 2, categorical=[0]),
        "`cart`, that column, 20 classes": partial(fit, cart, ids, ids % 20, categorical=[0]),
        "`cart`, that column, numbers": partial(fit, cart, ids, X[:, 0], categorical=[0]),
        "`cart`, 100,000 x 20, random weights": partial(
            fit, cart, X, y, weights=rng.random(len(y))
        ),
        "`cart`, the same, 2% missing": partial(fit, cart, holes, y),
        "`cart`, the same, 10 categories each": partial(fit, cart, bins, y, categorical=range(20)),
        "`cart`, the same, absolute error": partial(fit, cart, X[:, 1:], X[:, 0], "absolute_error"),
        "`c45`, 100,000 x 20": partial(fit, c45, X, y),
        "`c45`, the same, 2% missing": partial(fit, c45, holes, y),
    }.items():
        show(work, timed(run, runs=1)[0])


def start():
    show("`import dtprob`, with Python's own start", timed(partial(python, "import dtprob"))[0])
    command = [sys.executable, "-m", "dtprob", "fit", "weather"]
    run = partial(subprocess.run, command, check=True, capture_output=True)
    show("`dtprob fit weather`", timed(run)[0])
    code = "import dtprob; dtprob.cart(dtprob.datasets.load('weather'), engine='compiled')"
    with tempfile.TemporaryDirectory() as folder:
        run = partial(python, code, NUMBA_CACHE_DIR=folder)
        first, later = timed(run, runs=1)[0], timed(run, runs=1)[0]
    show("First compiled `cart`, which compiles", first, remark=f"{later:.1f} s once cached")


GROUPS = classification, million, memory, regression, letters, audit, predict, hard, start


def main(words):
    chosen = [g for g in GROUPS if not words or any(word in g.__name__ for word in words)]
    if not chosen:
        sys.exit(f"the groups are: {', '.join(group.__name__ for group in GROUPS)}")
    X, y = classes()
    for learner in dtprob.cart, dtprob.c45, dtprob.id3:
        fit(learner, X[:99], y[:99], engine="compiled").predict(X)
    print("| Work | dtprob | Peer | Peer's time | Peer / dtprob | Notes |")
    print("| --- | ---: | --- | ---: | ---: | --- |")
    for group in chosen:
        group()


if __name__ == "__main__":
    main(sys.argv[1:])
