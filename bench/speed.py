"""Time every command as a whole process, on simulated inputs of three sizes.

A case is flagged SLOW if its small input takes over 50 ms, and TIME or MEMORY if
that grows over 1.5 times as much as the input from the usual size to the large.
A peer is timed from file to file after its imports. Those for logs do a simpler
job, so they show the cost of the least that a user could do.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import common
import simulated
from common import Bench, Cost
from faults import pca_scores

SMALL_SECONDS = 0.05
SLACK = 1.5


@dataclass(frozen=True)
class Job:
    """A command line, and a peer's way to do the like. Jobs may read what earlier ones wrote."""

    line: str
    peer: Callable[[], object] | None = None


@dataclass(frozen=True)
class Case:
    """Make writes an input of a size, whose unit the title names, and returns the jobs on it."""

    title: str
    sizes: tuple[int, int, int]
    make: Callable[[int], Iterable[Job]]


def interpolate(path: str) -> None:
    log = simulated.read(path)
    sensors = log.select_dtypes("number").columns
    log[sensors] = log[sensors].interpolate(limit_direction="both").round(2)
    simulated.write(log, "peer" + Path(path).suffix)


def smooth() -> None:
    log = pd.read_csv("log.csv", index_col=0)
    log.rolling(5, center=True, min_periods=1).mean().round(2).to_csv("peer.csv")


def monitor() -> None:
    log = pd.read_csv("log.csv", index_col=0)
    pca_scores(log[:32768], log).to_csv("peer.csv")


def filling(make: Callable[[int], pd.DataFrame], suffix: str = ".csv") -> Callable[[int], list[Job]]:
    def jobs(size: int) -> list[Job]:
        simulated.write(make(size), "log" + suffix)
        return [Job(f"fill log{suffix} -o out{suffix}", partial(interpolate, "log" + suffix))]

    return jobs


def usual_log(rows: int) -> pd.DataFrame:
    return simulated.plant(rows, 6 if rows <= 500 else 12)


def log_jobs(rows: int) -> list[Job]:
    return [
        *filling(usual_log)(rows),
        Job("learn log.csv -o model.npz"),
        Job("show model.npz"),
        Job("fill -m model.npz log.csv -o out.csv"),
        Job("fill -m model.npz log.csv --causal -o out.csv"),
        Job("fill log.csv --method pairwise -o out.csv"),
        Job("denoise -m model.npz log.csv -o out.csv", smooth),
        Job("check -m model.npz log.csv -o out.csv", monitor),
        Job("evaluate log.csv"),
        Job("report log.csv -o out.html"),
    ]


def large_jobs(rows: int) -> list[Job]:
    simulated.write(simulated.plant(rows, 500), "log.csv")
    return [Job("fill log.csv -o out.csv")]


def device_jobs(count: int) -> list[Job]:
    log = simulated.devices(count)
    for name in ("log.csv", "log.jsonl"):
        simulated.write(log, name)
    return [
        Job("learn log.csv --by device -o model.npz"),
        Job("fill -m model.npz log.csv --by device -o out.csv"),
        Job("stream -m model.npz log.jsonl --by device -o out.jsonl"),
    ]


def image_jobs(count: int, side: int) -> list[Job]:
    def warp() -> None:
        np.save("peer.npy", [simulated.turned(image, 30) for image in np.load("before.npy")])

    before = simulated.textures(count, side)
    np.save("before.npy", before)
    np.save("after.npy", [simulated.turned(image, 60 / side) for image in before])
    np.save("examples.npy", before[:5])
    np.save("labels.npy", np.arange(5.0))
    return [
        Job("transport learn before.npy after.npy -o model.npz"),
        Job("transport infer -m model.npz before.npy after.npy -o out.npy"),
        Job("transport apply -m model.npz before.npy --by 30deg -o out.npy", warp),
        Job("transport sample -m model.npz before.npy -n 2 -o out.npy"),
        Job("transport classify -m model.npz after.npy --examples examples.npy --labels labels.npy -o out.csv"),
    ]


def operator_jobs(operators: int) -> list[Job]:
    for name, items in zip(("before.npy", "after.npy"), simulated.latent_pairs(operators), strict=True):
        np.save(name, items)
    return [
        Job("transport learn before.npy after.npy -o model.npz"),
        Job("transport infer -m model.npz before.npy after.npy -o out.npy"),
        Job("transport export -m model.npz -o out.npy"),
    ]


def scene_jobs(frames: int, side: int) -> list[Job]:
    clip = simulated.clip(frames, side).astype(np.uint8)
    np.save("clip.npy", clip)
    for name, frame in zip(("a.png", "b.png"), clip, strict=False):
        cv2.imwrite(name, frame)
    return [
        Job("scene learn clip.npy -o model.npz"),
        Job("scene cues clip.npy -o cues.npz"),
        Job("scene infer -m model.npz cues.npz --cue V -o out.npz"),
        Job("scene denoise -m model.npz clip.npy -o out.npy"),
        Job("scene flow -m model.npz a.png b.png -o out.npy"),
    ]


def track_jobs(frames: int, dots: int) -> list[Job]:
    np.save("tracks.npy", simulated.cylinder(0, frames, dots, noise=0.002)[..., :2])
    return [Job("depth infer tracks.npy -o out.npy"), Job("depth infer --match tracks.npy -o out.npy")]


def clip_jobs(clips: int) -> list[Job]:
    return [Job(f"depth simulate clips --clips {clips} -o clips.npy"), Job("depth learn clips.npy -o model.npz")]


ROWS = (500, 20_000, 200_000)
CASES = {
    "long": Case("rows of 12 sensors (6 in the small log)", ROWS, log_jobs),
    "wide": Case("sensors, 5,000 rows", (3, 50, 500), filling(partial(simulated.plant, 5000))),
    "large": Case("rows of 500 sensors", (50, 5000, 50_000), large_jobs),
    "sparse": Case("rows, 80% missing", ROWS, filling(lambda rows: simulated.plant(rows, 12, missing=0.8))),
    "outage": Case("rows, one long outage", ROWS, filling(simulated.outage)),
    "unordered": Case("rows in no order", ROWS, filling(lambda rows: simulated.plant(rows, 12, memory=0))),
    "parquet": Case("rows of Parquet", ROWS, filling(usual_log, ".parquet")),
    "jsonl": Case("rows of JSON Lines", ROWS, filling(usual_log, ".jsonl")),
    "xlsx": Case("rows of xlsx", (500, 2000, 20_000), filling(usual_log, ".xlsx")),
    "devices": Case("devices of 100 rows", (5, 200, 2000), device_jobs),
    "pairs": Case("pairs of 24 x 24", (20, 1000, 10_000), lambda count: image_jobs(count, 24)),
    "images": Case("pixels, 20 pairs", (32**2, 200**2, 640**2), lambda pixels: image_jobs(20, round(pixels**0.5))),
    "operators": Case("operators on 32 values", (1, 2, 20), operator_jobs),
    "frames": Case("frames of 128 x 128", (4, 50, 500), lambda frames: scene_jobs(frames, 128)),
    "video": Case("pixels, 8 frames", (64**2, 320**2, 1024**2), lambda pixels: scene_jobs(8, round(pixels**0.5))),
    "tracks": Case("frames of 100 dots", (10, 100, 1000), lambda frames: track_jobs(frames, 100)),
    "dots": Case("dots, 30 frames", (20, 200, 2000), partial(track_jobs, 30)),
    "clips": Case("clips", (20, 60, 600), clip_jobs),
}


def flags(sizes: tuple[int, int, int], costs: list[Cost]) -> str:
    small, usual, large = costs
    allowed = SLACK * sizes[2] / sizes[1]
    raised = {
        "SLOW": small.seconds > SMALL_SECONDS,
        "TIME": large.seconds > allowed * usual.seconds,
        "MEMORY": large.megabytes > allowed * usual.megabytes,
    }
    return " ".join(name for name, up in raised.items() if up)


def measure(bench: Bench, job: Job) -> tuple[Cost, str]:
    cost = bench.best(*job.line.split())
    peer = f" (peer {common.best_seconds(job.peer):.3f})" if job.peer else ""
    return cost, f"{cost.seconds:.3f} s{peer}, {cost.megabytes:.0f} MB"


def report(case: Case, bench: Bench) -> None:
    columns = [[(job.line, *measure(bench, job)) for job in case.make(size)] for size in case.sizes]
    print(f"\n| {case.title} | {' | '.join(f'{size:,}' for size in case.sizes)} | Flags |\n|---|--:|--:|--:|---|")
    for row in zip(*columns, strict=True):
        lines, costs, cells = zip(*row, strict=True)
        print(f"| `{lines[0]}` | {' | '.join(cells)} | {flags(case.sizes, list(costs))} |", flush=True)


if __name__ == "__main__":
    common.main(__doc__, {name: partial(report, case) for name, case in CASES.items()}, data=False)
