"""Score `noether check` and `fill --causal` beside a PCA monitor and the last value."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import common
from common import Array, Bench
from data import logs

Episode = tuple[int, str]  # first row and sensor

KINDS = ("bias", "drift", "stuck", "noise", "spikes")
ROWS = 60
APART = 300
EPISODES = 100


class Noether:
    """A model, learned and used through the command."""

    def __init__(self, bench: Bench, train: pd.DataFrame) -> None:
        self.bench = bench
        train.to_csv("in.csv")
        bench.run("learn", "in.csv", "-o", "model.npz")

    def run(self, log: pd.DataFrame, *args: str) -> pd.DataFrame:
        log.to_csv("in.csv")
        self.bench.run(*args, "-m", "model.npz", "in.csv", "-o", "out.csv")
        return pd.read_csv("out.csv", index_col=0)


def pca_scores(train: pd.DataFrame, log: pd.DataFrame) -> pd.DataFrame:
    """Return the squared error outside 90% of the variance, and its largest contributor."""
    learned, seen = (np.nan_to_num(((x - train.mean()) / train.std()).to_numpy()) for x in (train, log))
    _, singular, axes = np.linalg.svd(learned, full_matrices=False)
    kept = axes[: min(int(np.argmax(np.cumsum(singular**2) >= 0.9 * np.sum(singular**2))) + 1, len(axes) - 1)]
    errors = (seen - seen @ kept.T @ kept) ** 2
    return pd.DataFrame({"score": errors.sum(axis=1), "sensor": log.columns[errors.argmax(axis=1)]})


def spoil(kind: str, x: Array, unit: float, rng: np.random.Generator) -> Array:
    step = np.arange(ROWS)
    errors = {
        "bias": 2 * unit,
        "drift": 3 * unit * step / (ROWS - 1),
        "noise": unit * rng.standard_normal(ROWS),
        "spikes": 5 * unit * (step % 12 == 3),
    }
    return np.full(ROWS, x[0]) if kind == "stuck" else np.asarray(x + errors[kind])


def faulty_copies(train: pd.DataFrame, test: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, list[Episode]]]:
    rng, made = np.random.default_rng(1), 0
    while made < EPISODES:
        log, episodes = test.copy(), []
        for first in range(int(rng.integers(100, APART)), len(log) - ROWS, APART):
            column = int(rng.integers(log.shape[1]))
            x = log.iloc[first : first + ROWS, column].to_numpy()
            if np.ptp(x) > 0:  # false if a reading is missing
                unit = float(train.iloc[:, column].std() * rng.choice((-1, 1)))
                log.iloc[first : first + ROWS, column] = spoil(KINDS[made % len(KINDS)], x, unit, rng)
                episodes.append((first, str(log.columns[column])))
                made += 1
        yield log, episodes


def hits(rows: pd.DataFrame, limit: float, episodes: list[Episode]) -> list[bool]:
    """Tell, for each episode, whether most of its alarms name its sensor."""
    spans = ((rows.iloc[first : first + ROWS], sensor) for first, sensor in episodes)
    return [span.sensor[span.score > limit].mode().tolist() == [sensor] for span, sensor in spans]


def score_log(model: Noether, train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    healthy = model.run(test, "check")
    limit, pca_limit = healthy.score.quantile(0.98), pca_scores(train, test).score.quantile(0.98)
    named: dict[str, list[bool]] = {"named at 2%": [], "PCA at 2%": [], "named": []}
    for log, episodes in faulty_copies(train, test):
        rows = model.run(log, "check")
        named["named at 2%"] += hits(rows, limit, episodes)
        named["PCA at 2%"] += hits(pca_scores(train, log), pca_limit, episodes)
        named["named"] += hits(rows, 1, episodes)

    hidden = (np.random.default_rng(2).random(test.shape) < 0.2) & test.notna().to_numpy()
    holed, truth = test.mask(hidden), test.to_numpy()
    filled = model.run(holed, "fill", "--causal", "--intervals")
    ours, held = (
        np.mean(((x.to_numpy() - truth) / train.std().to_numpy())[hidden] ** 2)
        for x in (filled[test.columns], holed.ffill().bfill())
    )
    low, high = (filled[test.columns + end].to_numpy() for end in ("_lo", "_hi"))
    return {name: float(np.mean(found)) for name, found in named.items()} | {
        "alarmed": healthy.alarm.mean(),
        "fill / hold": np.sqrt(ours / held),
        "covered": np.mean(((low <= truth) & (truth <= high))[hidden]),
    }


def injected(bench: Bench) -> None:
    ordered = (log for log in logs(bench.data) if log[1].index.name == "time")
    table = pd.DataFrame({name: score_log(Noether(bench, train), train, test) for name, train, test in ordered}).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


def skab(bench: Bench) -> None:
    data = bench.data / "skab"
    counts = np.zeros((2, 2))  # by label and alarm
    for path in sorted(path for part in ("valve1", "valve2", "other") for path in (data / part).glob("*.csv")):
        log = pd.read_csv(path, sep=";", index_col=0).drop(columns="changepoint")
        labels = log.pop("anomaly").to_numpy(int)
        alarms = Noether(bench, log[:400]).run(log[400:], "check").alarm.to_numpy()
        np.add.at(counts, (labels[400:], alarms), 1)
    f1 = 2 * counts[1, 1] / (counts[1].sum() + counts[:, 1].sum())
    print(f"SKAB: F1 {f1:.3f}, false alarms {counts[0, 1] / counts[0].sum():.3f}")


def tep(bench: Bench) -> None:
    data = bench.data / "tep"

    def table(values: Array) -> pd.DataFrame:
        times = pd.date_range("2000-01-01", periods=len(values), freq="3min", name="time")
        return pd.DataFrame(values, index=times).add_prefix("x")

    train = table(np.loadtxt(data / "d00.dat").T)
    runs = [table(np.loadtxt(data / f"d{fault:02}_te.dat")) for fault in range(22)]
    model = Noether(bench, train)
    for name, results in (
        ("Noether", [model.run(run, "check") for run in runs]),
        ("PCA", [pca_scores(train, run) for run in runs]),
    ):
        rate = np.mean([rows.score.to_numpy()[160:] > results[0].score.quantile(0.99) for rows in results[1:]])
        print(f"Tennessee Eastman, {name}: {rate:.3f} detected at 1% false alarms")


if __name__ == "__main__":
    common.main(__doc__, common.named(injected, skab, tep))
