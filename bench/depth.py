"""Score and time `noether depth infer` beside Tomasi-Kanade factorisation in NumPy.

Usage: python bench/depth.py NOETHER HOTEL MARKERS

HOTEL holds tracks of the CMU hotel sequence, with rows x0, y0, x1, y1 and so on.
MARKERS is a motion capture in CSM format, such as ThomasFechten.csm of Debian's
assimp-testmodels.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

PROGRAM, HOTEL, MARKERS = (Path(argument).resolve() for argument in sys.argv[1:4])
SCRATCH = tempfile.TemporaryDirectory()
TRACKS, DEPTH = (Path(SCRATCH.name) / name for name in ("tracks.npy", "depth.npy"))
PARTS = {
    "head and trunk": {"LFHD", "RFHD", "LBHD", "RBHD", "C7", "T10", "CLAV", "STRN", "RBAC", "LSHO", "RSHO"},
    "trunk and hips": {"C7", "T10", "CLAV", "STRN", "RBAC", "LSHO", "RSHO", "LFWT", "RFWT", "LPel", "RPel", "LBWT"},
}


def ours(tracks: Array) -> Array | None:
    np.save(TRACKS, tracks)
    done = subprocess.run([PROGRAM, "depth", "infer", TRACKS, "-o", DEPTH], stderr=subprocess.DEVNULL, check=False)
    return None if done.returncode else np.asarray(np.load(DEPTH))


def factorise(tracks: Array) -> Array | None:
    """Return depth in every frame, or None if no metric makes the cameras orthonormal."""
    frames = len(tracks)
    centred = np.swapaxes(tracks - tracks.mean(axis=1, keepdims=True), 1, 2).reshape(2 * frames, -1)
    basis = np.linalg.eigh(centred @ centred.T)[1][:, -3:]
    cameras = basis.reshape(frames, 2, 3)
    terms = np.einsum("fia,fjb->fijab", cameras, cameras).reshape(-1, 9)
    metric = np.linalg.lstsq(terms, np.tile(np.eye(2).ravel(), frames), rcond=None)[0].reshape(3, 3)
    try:
        root = np.linalg.cholesky((metric + metric.T) / 2)
    except np.linalg.LinAlgError:
        return None
    rows = cameras @ root
    return np.asarray(np.cross(rows[:, 0], rows[:, 1]) @ np.linalg.solve(root, basis.T @ centred))


def agreement(depth: Array | None, truth: Array) -> float:
    """Return |r| over the points that have a depth, or NaN for no answer."""
    if depth is None:
        return float("nan")
    kept = np.isfinite(depth).all(axis=0)
    a, b = (z[:, kept] - z[:, kept].mean(axis=1, keepdims=True) for z in (depth, truth))
    return float(abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]))


def turned(points: Array, degrees: float) -> Array:
    """Turn frame t of (frames, points, 3) by t times the angle about y."""
    angle = np.radians(degrees) * np.arange(len(points))[:, None]
    x, y, z = np.moveaxis(points, -1, 0)
    return np.stack([x * np.cos(angle) + z * np.sin(angle), y, z * np.cos(angle) - x * np.sin(angle)], axis=-1)


def cylinder(seed: int, frames: int, dots: int) -> Array:
    rng = np.random.default_rng(seed)
    angle = rng.uniform(0, 2 * np.pi, dots)
    shape = np.stack([np.cos(angle), rng.uniform(-1, 1, dots), np.sin(angle)], axis=-1)
    noise = 0.02 * rng.normal(size=(frames, dots, 3)) * [1, 1, 0]
    return np.asarray(turned(np.tile(shape, (frames, 1, 1)), 2) + noise)


def windows(part: set[str] | None, degrees: float) -> Iterator[Array]:
    """Yield 20 frames at 30 a second, seen by a camera that circles the actor."""
    head, body = MARKERS.read_text().split("$Points")
    names = head.split("$Order")[1].split()
    rows = [row[1:] for line in body.splitlines() if len(row := line.split()) == 1 + 3 * len(names)]
    points = np.array(rows, dtype=float).reshape(len(rows), -1, 3)[::4, :, [0, 2, 1]]
    points = points[:, [part is None or name in part for name in names]]
    for start in range(0, len(points) - 20, 10):
        yield turned(points[start : start + 20], degrees)


def compare(title: str, scenes: list[Array]) -> None:
    scores = np.array([[agreement(method(s[..., :2]), s[..., 2]) for method in (ours, factorise)] for s in scenes])
    both = scores[np.isfinite(scores).all(axis=1)]
    print(f"{title}: {len(scenes)} clips, no answer {np.isnan(scores).sum(axis=0)}", end="")
    print(f"; where both answer, median |r| {np.median(both, axis=0).round(4)}, mean {both.mean(axis=0).round(4)}")


def main() -> None:
    print("Pairs are [ours, Tomasi-Kanade].")
    compare("cylinder", [cylinder(seed, 30, 100) for seed in range(20)])
    for name, part in (*PARTS.items(), ("whole body", None)):
        for degrees in (0, 5):
            compare(f"{name}, camera {degrees} degrees a frame", list(windows(part, degrees)))

    rows = np.loadtxt(HOTEL)
    hotel = np.swapaxes(rows.reshape(len(rows) // 2, 2, -1), 1, 2)
    if (depth := ours(hotel)) is not None:
        kept = np.isfinite(depth[0])
        print(f"hotel: {kept.mean():.1%} kept, |r| {agreement(factorise(hotel[:, kept]), depth[:, kept]):.4f}")

    for frames, dots in ((100, 1000), (1000, 1000)):
        tracks, times = cylinder(0, frames, dots)[..., :2], []
        for method in (ours, factorise) * 5:
            start = time.perf_counter()
            method(tracks)
            times.append(time.perf_counter() - start)
        print(f"{frames} x {dots}: {(1000 * np.reshape(times, (5, 2)).min(axis=0)).round(1)} ms, ours with its files")


main()
