"""Scores and times `noether fill` beside pandas, scikit-learn and LightGBM.

Usage: python bench/fill.py NOETHER LOGS

LOGS is the folder that data.py makes. Each method learns from a log's training
part and fills its test part. An error is the RMSE over the hidden values, in
training standard deviations. A time covers learning and one fill: Noether's
from file to file, and a peer's in memory.
"""

import io
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.linear_model import Ridge

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
RUN = 24


def scattered(shape: tuple[int, ...], rng: np.random.Generator) -> Mask:
    return rng.random(shape) < 0.2


def runs(shape: tuple[int, ...], rng: np.random.Generator) -> Mask:
    """Hide one run of 24 rows in every 240, for each sensor."""
    rows = np.arange(shape[0])[:, None]
    starts = rng.integers(1, 9 * RUN, (shape[0] // (10 * RUN) + 1, shape[1]))
    position = rows % (10 * RUN) - starts[rows[:, 0] // (10 * RUN)]
    return np.asarray((position >= 0) & (position < RUN))


def chained(estimator: ExtraTreesRegressor | LGBMRegressor | None, train: Array) -> Callable[[Array], Array]:
    """Chained imputers only learn to cope with gaps if their training rows have some."""
    holed = np.where(scattered(train.shape, np.random.default_rng(1)), np.nan, train)
    return IterativeImputer(estimator, max_iter=3, random_state=0).fit(holed).transform


PEERS: dict[str, Callable[[Array], Callable[[Array], Array]]] = {
    "interpolation": lambda _: lambda x: pd.DataFrame(x).interpolate(limit_direction="both").to_numpy(),
    "nearest rows": lambda train: KNNImputer().fit(train).transform,
    "chained ridge": lambda train: chained(None, train),
    "missForest": lambda train: chained(
        ExtraTreesRegressor(20, min_samples_leaf=3, max_features=0.5, n_jobs=-1, random_state=0), train
    ),
    "chained LightGBM": lambda train: chained(LGBMRegressor(n_estimators=60, verbose=-1), train),
}


def rmse(errors: Array) -> float:
    return float(np.sqrt(np.nanmean(errors**2)))


def score(noether: str, train_path: Path, scratch: Path) -> dict[tuple[str, str], float]:
    train, test = (pd.read_csv(str(train_path).replace(".train.", part), index_col=0) for part in (".train.", ".test."))
    model, holed_path = scratch / "model.npz", scratch / "holed.csv"

    def standard(table: pd.DataFrame) -> Array:
        return np.asarray((table - train.mean()) / train.std(), dtype=float)

    def call(*args: str | Path) -> tuple[bytes, float]:
        start = time.perf_counter()
        output = subprocess.run([noether, *args], check=True, capture_output=True).stdout
        return output, time.perf_counter() - start

    def ours(hidden: Mask) -> tuple[float, float]:
        test.mask(hidden).to_csv(holed_path)
        output, seconds = call("fill", "-m", model, holed_path)
        return rmse((standard(pd.read_csv(io.BytesIO(output), index_col=0)) - truth)[hidden]), seconds

    known, truth, rng = standard(train), standard(test), np.random.default_rng(0)
    masks = {"scattered": scattered(truth.shape, rng), "runs": runs(truth.shape, rng)}
    found: dict[tuple[str, str], float] = {}
    learning = call("learn", train_path, "-o", model)[1]
    for task, hidden in masks.items():
        found[task, "Noether"], seconds = ours(hidden)
        found.setdefault(("seconds", "Noether"), learning + seconds)
    for name, learn in PEERS.items():
        start = time.perf_counter()
        fill = learn(known)
        for task, hidden in masks.items():
            found[task, name] = rmse((fill(np.where(hidden, np.nan, truth)) - truth)[hidden])
            found.setdefault(("seconds", name), time.perf_counter() - start)

    dead: dict[str, list[float]] = {"Noether": [], "ridge": [], "LightGBM": []}
    for j in range(truth.shape[1]):
        others, read = np.arange(truth.shape[1]) != j, np.isfinite(known[:, j])
        dead["Noether"].append(ours(np.broadcast_to(~others, truth.shape))[0])
        for name, regressor in (("ridge", Ridge()), ("LightGBM", LGBMRegressor(verbose=-1))):
            regressor.fit(np.nan_to_num(known[read][:, others]), known[read, j])
            dead[name].append(rmse(regressor.predict(np.nan_to_num(truth[:, others])) - truth[:, j]))
    return found | {("dead", name): float(np.mean(errors)) for name, errors in dead.items()}


def main(noether: str, logs: Path) -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        paths = sorted(logs.glob("*.train.csv"))
        table = pd.DataFrame({path.name.split(".")[0]: score(noether, path, Path(scratch)) for path in paths})
    table["geometric mean"] = np.exp(np.log(table).mean(axis=1))
    for task in ("scattered", "runs", "dead", "seconds"):
        print(f"\n{task}\n{table.loc[task].T.round(3).to_string()}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
