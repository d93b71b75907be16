"""Score and time `noether depth infer` beside Tomasi-Kanade factorisation in NumPy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import common
from common import Array, Bench
from simulated import circled, cylinder

PARTS = {
    "head and trunk": {"LFHD", "RFHD", "LBHD", "RBHD", "C7", "T10", "CLAV", "STRN", "RBAC", "LSHO", "RSHO"},
    "trunk and hips": {"C7", "T10", "CLAV", "STRN", "RBAC", "LSHO", "RSHO", "LFWT", "RFWT", "LPel", "RPel", "LBWT"},
}


def ours(bench: Bench, tracks: Array) -> Array | None:
    np.save("tracks.npy", tracks)
    try:
        bench.run("depth", "infer", "tracks.npy", "-o", "depth.npy")
    except common.RefusedError:
        return None
    return np.asarray(np.load("depth.npy"))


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


def windows(markers: Path, part: set[str] | None, degrees: float) -> Iterator[Array]:
    """Yield 20 frames at 30 a second, seen by a camera that circles the actor."""
    head, body = markers.read_text().split("$Points")
    names = head.split("$Order")[1].split()
    rows = [row[1:] for line in body.splitlines() if len(row := line.split()) == 1 + 3 * len(names)]
    points = np.array(rows, dtype=float).reshape(len(rows), -1, 3)[::4, :, [0, 2, 1]]
    points = points[:, [part is None or name in part for name in names]]
    for start in range(0, len(points) - 20, 10):
        yield circled(points[start : start + 20], degrees)


def compare(bench: Bench, title: str, scenes: list[Array]) -> None:
    methods = partial(ours, bench), factorise
    scores = np.array([[agreement(method(s[..., :2]), s[..., 2]) for method in methods] for s in scenes])
    both = scores[np.isfinite(scores).all(axis=1)]
    print(f"{title}: {len(scenes)} clips, no answer {np.isnan(scores).sum(axis=0)}", end="")
    print(f"; where both answer, median |r| {np.median(both, axis=0).round(4)}, mean {both.mean(axis=0).round(4)}")


def accuracy(bench: Bench) -> None:
    print("Pairs are [ours, Tomasi-Kanade].")
    compare(bench, "cylinder", [cylinder(seed, 30, 100) for seed in range(20)])
    for name, part in (*PARTS.items(), ("whole body", None)):
        for degrees in (0, 5):
            scenes = list(windows(bench.data / "shapes/ThomasFechten.csm", part, degrees))
            compare(bench, f"{name}, camera {degrees} degrees a frame", scenes)


def hotel(bench: Bench) -> None:
    rows = np.loadtxt(bench.data / "shapes/hotel_tracks.txt")
    tracks = np.swapaxes(rows.reshape(len(rows) // 2, 2, -1), 1, 2)
    if (depth := ours(bench, tracks)) is not None:
        kept = np.isfinite(depth[0])
        print(f"hotel: {kept.mean():.1%} kept, |r| {agreement(factorise(tracks[:, kept]), depth[:, kept]):.4f}")


def speed(bench: Bench) -> None:
    for frames, dots in ((100, 1000), (1000, 1000)):
        tracks = cylinder(0, frames, dots)[..., :2]
        np.save("tracks.npy", tracks)
        command = bench.best("depth", "infer", "tracks.npy", "-o", "depth.npy").seconds
        peer = common.best_seconds(partial(factorise, tracks))
        print(f"{frames} x {dots}: ours {1000 * command:.0f} ms with its files, Tomasi-Kanade {1000 * peer:.0f} ms")


if __name__ == "__main__":
    common.main(__doc__, common.named(accuracy, hotel, speed))
