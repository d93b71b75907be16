"""Times reading a sensor log in each format and shape, beside pandas.

The logs are simulated: 11 sensors of five digits, a twentieth of them missing.
`noether show` is timed as a whole process, and pandas after its imports.
"""

from functools import partial

import pandas as pd

import common
import simulated
from common import Bench


def read_long(path: str) -> pd.DataFrame:
    return simulated.read(path).pivot(index="time", columns="tag", values="value")


def reading(bench: Bench) -> None:
    log = simulated.plant(500_000, 11, missing=0.05)
    for path, table, read in (
        ("log.csv", log, simulated.read),
        ("log.parquet", log, simulated.read),
        ("log.jsonl", log, simulated.read),
        ("long.csv", log[:50_000].melt("time", var_name="tag"), read_long),
        ("log.xlsx", log[:10_000], simulated.read),
    ):
        simulated.write(table, path)
        ours, theirs = bench.best("show", path).seconds, common.best_seconds(partial(read, path))
        print(f"{path:12} {len(table):9} lines  noether {ours:.3f} s  pandas {theirs:.3f} s  ratio {theirs / ours:.1f}")


if __name__ == "__main__":
    common.main(__doc__, common.named(reading), data=False)
