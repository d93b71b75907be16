"""Times reading a sensor log in each format and shape, beside pandas.

Usage: python bench/table.py NOETHER [ROWS]

The logs are simulated: 11 sensors of five digits, a twentieth of them missing.
`noether show` is timed as a whole process, and pandas after its imports.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

SENSORS = 11


def simulate(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    values = rng.uniform(200, 700, (rows, SENSORS)).round(2)
    values[rng.random(values.shape) < 0.05] = np.nan
    log = pd.DataFrame(values, columns=[f"s{j}" for j in range(SENSORS)])
    log.insert(0, "time", pd.date_range("2020-01-01", periods=rows, freq="1min"))
    return log


def best_seconds(job: Callable[[], object], runs: int = 2) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def read_csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, parse_dates=["time"])


def read_long(path: Path) -> pd.DataFrame:
    return read_csv(path).pivot(index="time", columns="tag", values="value")


def main(noether: str, rows: int) -> None:
    log = simulate(rows)
    tenth = log[: rows // 10]
    cases: list[tuple[str, int, Callable[[Path], object], Callable[[Path], object]]] = [
        ("log.csv", rows, partial(log.to_csv, index=False), read_csv),
        ("log.parquet", rows, log.to_parquet, pd.read_parquet),
        (
            "log.jsonl",
            rows,
            partial(log.to_json, orient="records", lines=True, date_format="iso"),
            partial(pd.read_json, lines=True),
        ),
        ("long.csv", len(tenth), partial(tenth.melt("time", var_name="tag").to_csv, index=False), read_long),
        ("log.xlsx", len(tenth) // 5, partial(tenth[: len(tenth) // 5].to_excel, index=False), pd.read_excel),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, count, write, read in cases:
            path = Path(folder, name)
            write(path)
            ours = best_seconds(partial(subprocess.run, [noether, "show", str(path)], check=True, capture_output=True))
            theirs = best_seconds(partial(read, path))
            print(f"{name:12} {count:9} rows  noether {ours:.3f} s  pandas {theirs:.3f} s  ratio {theirs / ours:.1f}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000)
