"""Reads the public sensor logs as they are published. docs/benchmarks.md lists the files."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd


def air_quality(folder: Path) -> pd.DataFrame:
    log = pd.read_csv(folder / "AirQualityUCI.csv", sep=";", decimal=",", na_values=["-200", "-200,0"])
    return log[log["Date"].notna()].loc[:, "CO(GT)":"AH"].drop(columns="NMHC(GT)")


def gas_turbine(folder: Path) -> pd.DataFrame:
    names = ["AT", "AP", "AH", "AFDP", "GTEP", "TIT", "TAT", "TEY", "CDP", "CO", "NOX"]
    years = pd.concat(pd.read_csv(path, names=names, dtype=str) for path in sorted(folder.glob("gt_*.csv")))
    return years[years["AT"] != "AT"].astype(float)  # some copies have a header


def tennessee_eastman(folder: Path) -> pd.DataFrame:
    normal_runs = [np.loadtxt(folder / "d00.dat").T, np.loadtxt(folder / "d00_te.dat")]
    return pd.DataFrame(np.vstack(normal_runs)).add_prefix("x")


def quadrotor(folder: Path) -> pd.DataFrame:
    attitude, inertial = np.loadtxt(folder / "attitude.log"), np.loadtxt(folder / "highres_imu.log")
    attitude, inertial = (rows[np.argsort(rows[:, 1])] for rows in (attitude, inertial))
    nearest = np.searchsorted((inertial[1:, 1] + inertial[:-1, 1]) / 2, 1000 * attitude[:, 1])
    names = ["roll", "pitch", "yaw"] + [axis + kind for kind in ("acc", "gyro", "mag") for axis in "xyz"]
    return pd.DataFrame(np.hstack([attitude[:, 2:5], inertial[nearest, 2:11]]), columns=names)


# By folder: how to read it, and the time between rows if they are in order.
READERS: dict[str, tuple[Callable[[Path], pd.DataFrame], str | None]] = {
    "airquality": (air_quality, "1h"),
    "ccpp": (lambda folder: pd.read_csv(folder / "Folds5x2_pp.csv"), None),
    "ett": (lambda folder: pd.read_csv(folder / "ETTh1.csv", index_col="date").round(4), "1h"),
    "gasturbine": (gas_turbine, "1h"),
    "quadrotor": (quadrotor, "20ms"),
    "skab": (lambda folder: pd.read_csv(folder / "anomaly-free/anomaly-free.csv", sep=";", index_col=0), "1s"),
    "tep": (tennessee_eastman, "3min"),
}


def logs(data: Path) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Yield the name of each log that is there, at most 12,000 rows from the end of its first 70%, and the rest."""
    for name, (read, step) in READERS.items():
        if not (data / name).is_dir():
            continue
        log = read(data / name).astype(float)
        rows = len(log)
        labels = pd.date_range("2020-01-01", periods=rows, freq=step) if step else [f"r{i}" for i in range(rows)]
        log.index = pd.Index(labels, name="time" if step else "id")
        first_test = rows * 7 // 10
        yield name, log.iloc[max(0, first_test - 12000) : first_test], log.iloc[first_test:]
