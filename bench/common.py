"""What the scripts share: their arguments, running the command, and timing."""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# A child's peak memory starts from its parent's, so a small process stands between.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class RefusedError(Exception):
    """The command ended with an error."""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Bench:
    """The command under test, and the folder of public data."""

    program: Path
    data: Path

    def run(self, *arguments: str | Path) -> Cost:
        """Run the command as a whole process."""
        words: list[str | Path] = [sys.executable, "-S", "-c", LAUNCHER, self.program, *arguments]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RefusedError(done.stderr.strip())
        wall, peak = map(float, done.stdout.split())
        return Cost(wall, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))

    def best(self, *arguments: str | Path) -> Cost:
        return best_of(lambda: self.run(*arguments))


def best_of(measure: Callable[[], Cost]) -> Cost:
    """Return the quickest of five runs, or of as many as begin within a second."""
    costs = [measure()]
    while len(costs) < 5 and sum(cost.seconds for cost in costs) < 1:
        costs.append(measure())
    return min(costs)


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def best_seconds(job: Callable[[], object]) -> float:
    return best_of(lambda: Cost(seconds(job), 0)).seconds


Part = Callable[[Bench], None]


def named(*parts: Part) -> dict[str, Part]:
    return {part.__name__: part for part in parts}


def main(description: str | None, parts: Mapping[str, Part], *, data: bool = True) -> None:
    """Read NOETHER [DATA] [PART ...], and run each part in an empty folder."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("noether", type=Path, help="the built command")
    if data:
        parser.add_argument("data", type=Path, help="the public data, laid out as in docs/benchmarks.md")
    parser.add_argument("parts", nargs="*", metavar="part", help=f"any of {', '.join(parts)}; by default all")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no part is called {', '.join(sorted(unknown))}")
    bench = Bench(args.noether.resolve(), (args.data if data else Path()).resolve())
    for name in args.parts or parts:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            parts[name](bench)
