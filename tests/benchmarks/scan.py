"""CART at depth 6 on a Parquet file of ten continuous features, scanned and by Spark MLlib.

    python -m tests.benchmarks.scan [ROWS ...]

Each fit runs in a process of its own. DuckDB is limited to 500 MB, and may not spill to disk.
The last run is MLlib's fit and then its audit, counted in Spark.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

NAMES = [f"x{j}" for j in range(10)]


def write(path, n_rows):
    import numpy as np
    import pyarrow as pa
    from pyarrow import parquet

    rng = np.random.default_rng(0)
    schema = pa.schema([*((name, pa.float64()) for name in NAMES), ("y", pa.int64())])
    with parquet.ParquetWriter(path, schema, use_dictionary=False) as file:
        for _ in range(n_rows // 100_000):
            x = rng.normal(size=(10, 100_000))
            y = x[0] + x[1] * x[2] + np.sin(2 * x[3]) + rng.normal(size=100_000) > 0
            file.write_table(pa.table([*x, y.astype(int)], schema=schema))


def scanned(path):
    import duckdb

    import dtprob

    database = duckdb.connect(config={"memory_limit": "500MB", "temp_directory": ""})
    return dtprob.cart(dtprob.scan(database.read_parquet(path)), max_depth=6).n_leaves


def mllib(path, is_audited=False):
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorAssembler

    from tests.scanning.spark import local_spark

    with local_spark(Path(path).parent, memory="4g") as spark:
        rows = VectorAssembler(inputCols=NAMES, outputCol="features").transform(
            spark.read.parquet(path)
        )
        model = DecisionTreeClassifier(labelCol="y", maxDepth=6, seed=0).fit(rows)
        if is_audited:
            import dtprob

            assert dtprob.audit(model, dtprob.scan(rows.drop("features"))).ok
        return (model.numNodes + 1) // 2


def audited(path):
    return mllib(path, is_audited=True)


def measure(fit, path):
    start, leaves = time.perf_counter(), fit(path)
    used = [resource.getrusage(x) for x in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    cpu, peak = sum(x.ru_utime + x.ru_stime for x in used), sum(x.ru_maxrss for x in used)
    seconds = time.perf_counter() - start
    print(f"{seconds:.1f} s, CPU {cpu:.1f} s, {peak / 1024:.0f} MB, {leaves} leaves")


if __name__ == "__main__":
    if sys.argv[1:2] in (["scanned"], ["mllib"], ["audited"]):
        measure(globals()[sys.argv[1]], sys.argv[2])
        sys.exit()
    for n_rows in map(int, sys.argv[1:] or (1_000_000, 10_000_000)):
        with tempfile.TemporaryDirectory() as folder:
            write(path := f"{folder}/table.parquet", n_rows)
            for name in "scanned", "mllib", "audited":
                print(f"{n_rows:,} rows, {name}: ", end="", flush=True)
                subprocess.run([sys.executable, "-m", __spec__.name, name, path], check=True)
