"""Scores and times `noether fill` beside pandas, scikit-learn and LightGBM.

Each method learns from a public log's training part and fills its test part.
An error is the RMSE over the hidden values, in training standard deviations.
"""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.linear_model import Ridge

import common
from common import Array, Bench
from data import logs
from simulated import plant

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


def rmse(misses: Array) -> float:
    return float(np.sqrt(np.nanmean(misses**2)))


def score(bench: Bench, train: pd.DataFrame, test: pd.DataFrame) -> dict[tuple[str, str], float]:
    def standard(table: pd.DataFrame) -> Array:
        return np.asarray((table - train.mean()) / train.std(), dtype=float)

    def ours(hidden: Mask) -> float:
        test.mask(hidden).to_csv("holed.csv")
        bench.run("fill", "-m", "model.npz", "holed.csv", "-o", "whole.csv")
        return rmse((standard(pd.read_csv("whole.csv", index_col=0)) - truth)[hidden])

    known, truth, rng = standard(train), standard(test), np.random.default_rng(0)
    masks = {"scattered": scattered(truth.shape, rng), "runs": runs(truth.shape, rng)}
    found: dict[tuple[str, str], float] = {}
    train.to_csv("train.csv")
    bench.run("learn", "train.csv", "-o", "model.npz")
    for task, hidden in masks.items():
        found[task, "Noether"] = ours(hidden)
    for name, learn in PEERS.items():
        fill = learn(known)
        for task, hidden in masks.items():
            found[task, name] = rmse((fill(np.where(hidden, np.nan, truth)) - truth)[hidden])

    dead: dict[str, list[float]] = {"Noether": [], "ridge": [], "LightGBM": []}
    for j in range(truth.shape[1]):
        others, read = np.arange(truth.shape[1]) != j, np.isfinite(known[:, j])
        dead["Noether"].append(ours(np.broadcast_to(~others, truth.shape)))
        for name, regressor in (("ridge", Ridge()), ("LightGBM", LGBMRegressor(verbose=-1))):
            regressor.fit(np.nan_to_num(known[read][:, others]), known[read, j])
            dead[name].append(rmse(regressor.predict(np.nan_to_num(truth[:, others])) - truth[:, j]))
    return found | {("dead", name): float(np.mean(misses)) for name, misses in dead.items()}


def errors(bench: Bench) -> None:
    table = pd.DataFrame({name: score(bench, train, test) for name, train, test in logs(bench.data)})
    table["geometric mean"] = np.exp(np.log(table).mean(axis=1))
    for task in ("scattered", "runs", "dead"):
        print(f"\n{task}\n{table.loc[task].T.round(3).to_string()}")


def intervals(bench: Bench) -> None:
    """Print the share of the hidden values that lie within their 90% intervals."""
    covered: dict[str, dict[str, float]] = {}
    for name, train, test in logs(bench.data):
        train.to_csv("train.csv")
        bench.run("learn", "train.csv", "-o", "model.npz")
        covered[name], truth = {}, test.to_numpy()
        for hide in (scattered, runs):
            hidden = hide(test.shape, np.random.default_rng(0)) & np.isfinite(truth)
            test.mask(hidden).to_csv("holed.csv")
            bench.run("fill", "-m", "model.npz", "holed.csv", "--intervals", "-o", "whole.csv")
            low, high = (pd.read_csv("whole.csv")[test.columns + end].to_numpy() for end in ("_lo", "_hi"))
            covered[name][hide.__name__] = np.mean(((low <= truth) & (truth <= high))[hidden])
    print(pd.DataFrame(covered).round(3).to_string())


def denoise(bench: Bench) -> None:
    """Add noise of 0.2 standard deviations, and print the share left. The peers are tuned with the answer in hand."""
    left: dict[str, dict[str, float]] = {}
    clean = {
        name: plant(5000, 12, missing=0, memory=memory, noise=0).set_index("time")
        for name, memory in (("simulated", 0.95), ("in no order", 0))
    }
    for name, train in (clean | {name: train for name, train, _ in logs(bench.data)}).items():
        truth = ((train - train.mean()) / train.std()).interpolate(limit_direction="both")
        noisy = truth + np.random.default_rng(0).normal(0, 0.2, truth.shape)
        noisy.round(4).to_csv("noisy.csv")
        bench.run("denoise", "noisy.csv", "-o", "clean.csv")
        x = noisy.to_numpy()
        axes = np.linalg.svd(x, full_matrices=False)[2]
        tries = {
            "Noether": [pd.read_csv("clean.csv", index_col=0).to_numpy()],
            "Gaussian smoothing": [gaussian_filter1d(x, width, axis=0) for width in np.geomspace(0.1, 30, 30)],
            "PCA": [x @ axes[:rank].T @ axes[:rank] for rank in range(1, len(axes) + 1)],
        }
        left[name] = {method: min(rmse(y - truth.to_numpy()) for y in ys) / 0.2 for method, ys in tries.items()}
    print(pd.DataFrame(left).round(2).to_string())


def speed(bench: Bench) -> None:
    """Time learning and one fill on the gas turbine: ours from file to file, and the peers' in memory."""
    train, test = next((train, test) for name, train, test in logs(bench.data) if name == "gasturbine")
    holed = test.mask(scattered(test.shape, np.random.default_rng(0)))
    train.to_csv("train.csv")
    holed.to_csv("holed.csv")
    lines = "learn train.csv -o model.npz", "fill -m model.npz holed.csv -o whole.csv"
    print(f"Noether: {sum(bench.best(*line.split()).seconds for line in lines):.3f} s")
    known, gappy = (((x - train.mean()) / train.std()).to_numpy() for x in (train, holed))

    def peer(name: str) -> None:
        PEERS[name](known)(gappy)

    for name in PEERS:
        print(f"{name}: {common.best_seconds(partial(peer, name)):.3f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    common.main(__doc__, common.named(errors, intervals, denoise, speed))
