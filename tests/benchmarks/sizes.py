"""Inputs that are hard for their size, and ten times them: `python -m tests.benchmarks.sizes`.

With words after it, only the groups whose names hold one of them are run. It needs POSIX.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeRegressor

import dtprob
from dtprob import Dataset


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def show(what, n_rows, measure):
    small, large = measure(n_rows), measure(10 * n_rows)
    figures = f"{n_rows:,} | {small:.2f} s | {large:.2f} s | {large / small:.1f}x"
    print(f"| {what} | {figures} |", flush=True)


def mostly_zero():
    def fit(learn, n):
        rng = np.random.default_rng(0)
        X, y = rng.random((n, 5)), np.where(rng.random(n) < 0.9, 0, rng.random(n))
        return cpu_seconds(partial(learn, X, y))

    def ours(X, y):
        dtprob.cart(Dataset.from_arrays(X, y), "absolute_error")

    theirs = DecisionTreeRegressor(criterion="absolute_error", random_state=0).fit
    show("Absolute error, 5 features, 90% of targets 0", 1000, partial(fit, ours))
    show("The same, by scikit-learn", 1000, partial(fit, theirs))


def pruning():
    def path(n):
        rng = np.random.default_rng(0)
        X = rng.random((n, 5))
        data = Dataset.from_arrays(X, 3 * X[:, 0] + rng.normal(size=n), rng.random(n))
        return cpu_seconds(partial(dtprob.pruning_path, dtprob.cart(data, "squared_error")))

    show("`pruning_path`, squared error, float weights", 30_000, path)


def ctrl_c():
    def delay(n, is_cold):
        rng = np.random.default_rng(0)
        rows = zip(rng.integers(0, n // 4, n), rng.integers(0, n // 12, n), strict=True)
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, "table.csv")
            table.write_text("x,y\n" + "".join(f"x{x},y{y}\n" for x, y in rows))
            command = [sys.executable, "-m", "dtprob", "fit", table, "--algorithm", "cart"]
            running = subprocess.Popen(
                command,
                env=os.environ | ({"NUMBA_CACHE_DIR": folder} if is_cold else {}),
                stderr=subprocess.DEVNULL,
                preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
            )
            time.sleep(10 + n / 100_000)  # by now the table has been read
            start = time.perf_counter()
            running.send_signal(signal.SIGINT)
            assert running.wait() == 130
            return time.perf_counter() - start

    what = "Ctrl-C to exit, in CART with a category for every 4 rows and a class for every 12"
    show(what, 120_000, partial(delay, is_cold=False))
    show("The same, while it compiles", 120_000, partial(delay, is_cold=True))


GROUPS = mostly_zero, pruning, ctrl_c


def main(words):
    dtprob.cart(dtprob.datasets.load("weather"), engine="compiled")
    print("| Work | Rows | Time | At ten times the rows | Ratio |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for group in GROUPS:
        if not words or any(word in group.__name__ for word in words):
            group()


if __name__ == "__main__":
    main(sys.argv[1:])
