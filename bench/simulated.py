"""Seeded inputs of any size, for the scripts that need no public data."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy import linalg, signal

from common import Array

Reader = Callable[[str], pd.DataFrame]
Writer = Callable[[pd.DataFrame, str], object]

# How pandas reads and writes each kind of table file.
FORMATS: dict[str, tuple[Reader, Writer]] = {
    ".csv": (lambda path: pd.read_csv(path, parse_dates=["time"]), lambda log, path: log.to_csv(path, index=False)),
    ".parquet": (pd.read_parquet, lambda log, path: log.to_parquet(path)),
    ".jsonl": (
        lambda path: pd.read_json(path, lines=True),
        lambda log, path: log.to_json(path, orient="records", lines=True, date_format="iso"),
    ),
    ".xlsx": (pd.read_excel, lambda log, path: log.to_excel(path, index=False)),
}


def read(path: str) -> pd.DataFrame:
    return FORMATS[Path(path).suffix][0](path)


def write(log: pd.DataFrame, path: str) -> None:
    FORMATS[Path(path).suffix][1](log, path)


def plant(rows: int, sensors: int, missing: float = 0.1, memory: float = 0.95, noise: float = 0.05) -> pd.DataFrame:
    """Return a log whose sensors each follow two hidden causes through a curve. With no memory, rows have no order."""
    wiring, rng = np.random.default_rng(0), np.random.default_rng(1)
    count = max(2, sensors // 6)
    causes = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(rows, count)), axis=0)
    first, second = wiring.integers(count, size=(2, sensors))
    x = causes[:, first] + wiring.normal(0, 0.5, sensors) * causes[:, second]
    values = 400 + 50 * (x + wiring.random(sensors) * np.sin(x) + rng.normal(0, noise, x.shape))
    values[rng.random(x.shape) < missing] = np.nan
    log = pd.DataFrame(values.round(2)).add_prefix("s")
    log.insert(0, "time", pd.date_range("2020-01-01", periods=rows, freq="1min"))
    return log


def outage(rows: int) -> pd.DataFrame:
    """Return a log in which half of the sensors are silent for the middle third."""
    log = plant(rows, 12, missing=0)
    log.iloc[rows // 3 : 2 * rows // 3, 1::2] = np.nan
    return log


def devices(count: int) -> pd.DataFrame:
    """Return 100 rows from each device, interleaved."""
    log = plant(100 * count, 6)
    log["time"] = np.tile(log["time"][:100], count)
    log.insert(1, "device", np.repeat([f"d{i}" for i in range(count)], 100))
    return log.sort_values("time", kind="stable")


def turned(image: Array, degrees: float) -> Array:
    side = len(image)
    motion = cv2.getRotationMatrix2D(((side - 1) / 2, (side - 1) / 2), degrees, 1)
    return cv2.warpAffine(image, motion, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def textures(count: int, side: int) -> Array:
    noise = np.random.default_rng(0).normal(size=(count, side, side))
    smooth = np.array([cv2.GaussianBlur(image, (0, 0), 2) for image in noise])
    return (128 + 30 * smooth / smooth.std()).clip(0, 255)


def clip(frames: int, side: int) -> Array:
    """Return a texture that rocks by up to three pixels a frame."""
    still = textures(1, side)[0]
    return np.array([turned(still, 1000 / side * np.sin(t / 4)) for t in range(frames)])


def latent_pairs(operators: int) -> tuple[Array, Array]:
    """Return 250 pairs of 32 values for each operator. At most two move each pair."""
    rng, pairs = np.random.default_rng(0), 250 * operators
    psi, before = rng.normal(0, 1 / 32, (operators, 32, 32)), rng.normal(size=(pairs, 32))
    motions = linalg.expm(np.tensordot(few_at_a_time(rng, pairs, operators, 2), psi, 1))
    return before, np.einsum("pij,pj->pi", motions, before) + rng.normal(0, 0.01, before.shape)


def few_at_a_time(rng: np.random.Generator, pairs: int, operators: int, active: int) -> Array:
    chosen = rng.permuted(np.tile(np.arange(operators) < active, (pairs, 1)), axis=1)
    return rng.uniform(-1, 1, chosen.shape) * chosen


def circled(points: Array, degrees: float) -> Array:
    """Turn frame t of (frames, points, 3) by t times the angle about y."""
    angle = np.radians(degrees) * np.arange(len(points))[:, None]
    x, y, z = np.moveaxis(points, -1, 0)
    return np.stack([x * np.cos(angle) + z * np.sin(angle), y, z * np.cos(angle) - x * np.sin(angle)], axis=-1)


def cylinder(seed: int, frames: int, dots: int, noise: float = 0.02) -> Array:
    rng = np.random.default_rng(seed)
    angle = rng.uniform(0, 2 * np.pi, dots)
    shape = np.stack([np.cos(angle), rng.uniform(-1, 1, dots), np.sin(angle)], axis=-1)
    return circled(np.tile(shape, (frames, 1, 1)), 2) + noise * rng.normal(size=(frames, dots, 3)) * [1, 1, 0]
