"""Time internal/kernel beside NumPy and SciPy on OpenBLAS, one thread each.

Usage, from the repository's root: python bench/kernel.py [PATTERN]

PATTERN picks Go benchmarks, as in float64/Mul$/512. Each figure is the best
of short runs taken in turn. Small products are repeated inside one NumPy call, and
the cost of a call from Python is taken off OpenBLAS's time.
"""

import math
import os
import re
import subprocess
import sys
import tempfile
import timeit
from collections import defaultdict
from collections.abc import Callable
from functools import partial

os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("OPENBLAS_CORETYPE", None)  # let it choose its best kernels
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray
from scipy.linalg import get_lapack_funcs
from threadpoolctl import threadpool_info

ROUNDS = 7
SECONDS = 0.01

Array = NDArray[np.float64]


def peer(operation: str, dtype: str, shape: list[int], batch: int) -> Callable[[], object]:
    """Return a call that does the named operation with OpenBLAS, batch times over."""
    rng = np.random.default_rng(1)

    def normal(*size: int) -> Array:
        """Return random numbers that begin on a cache line, which is OpenBLAS's best case."""
        flat = rng.normal(size=math.prod(size) + 16).astype(dtype)
        return flat[-flat.ctypes.data % 64 // flat.itemsize :][: math.prod(size)].reshape(size)

    def product(a: Array, b: Array) -> Callable[[], object]:
        arrays = a, b, normal(a.shape[0], b.shape[1])
        return partial(np.matmul, *(as_strided(x, (batch, *x.shape), (0, *x.strides)) for x in arrays))

    if operation in ("Mul", "MulTA", "MulTB"):
        m, k, n = shape
        a = normal(k, m).T if operation == "MulTA" else normal(m, k)
        return product(a, normal(n, k).T if operation == "MulTB" else normal(k, n))
    if operation == "GramAdd":
        a = normal(*shape)
        return product(a.T, a)
    if operation in ("MulVec", "MulVecT"):
        a = normal(*shape) if operation == "MulVec" else normal(*shape).T
        return product(a, normal(a.shape[1], 1))
    if operation == "Exp":
        return partial(np.exp, normal(*shape), normal(*shape))
    a = normal(100, shape[0])
    a = np.asfortranarray(a.T @ a + 100 * np.eye(shape[0], dtype=dtype))
    factor, invert = get_lapack_funcs(("potrf", "potri"), (a,))
    if operation == "Cholesky":
        return lambda: factor(a, lower=True)
    return lambda: invert(factor(a, lower=True)[0], lower=True, overwrite_c=True)


def nanoseconds(call: Callable[[], object]) -> float:
    """Return the time of one call, over a short run."""
    number = max(1, int(SECONDS / timeit.timeit(call, number=1)))
    return timeit.timeit(call, number=number) / number * 1e9


def time_noether(binary: str, pattern: str) -> list[tuple[str, float, float]]:
    """Return the name, nanoseconds and GFLOP/s of each benchmark."""
    flags = ["-test.run=^$", "-test.cpu=1", f"-test.bench=Kernel/{pattern}", f"-test.benchtime={SECONDS}s"]
    output = subprocess.run([binary, *flags], check=True, capture_output=True, text=True).stdout
    lines = re.findall(r"BenchmarkKernel/(\S+)\s+\d+\s+(\S+) ns/op\s+(\S+) GFLOP/s", output)
    return [(name, float(time), float(rate)) for name, time, rate in lines]


def time_peer(name: str, expected: float) -> tuple[float, float]:
    """Return OpenBLAS's nanoseconds for a benchmark, and the share of them that is Python's."""
    dtype, operation, size = name.split("/")
    shape = [int(n) for n in size.split("x")]
    batch = max(1, int(1e5 / expected)) if operation.startswith("Mul") else 1
    overhead = nanoseconds(peer(operation, dtype, [2] * len(shape), 1))
    return nanoseconds(peer(operation, dtype, shape, batch)) / batch, overhead / batch


def main() -> None:
    """Print a Markdown table."""
    libraries = [info for info in threadpool_info() if info["user_api"] == "blas"]
    if {info["internal_api"] for info in libraries} != {"openblas"}:
        sys.exit("This NumPy is not built on OpenBLAS.")
    print(f"OpenBLAS {libraries[0]['version']}, {libraries[0]['architecture']} kernels\n")
    pattern = sys.argv[1] if len(sys.argv) > 1 else ""
    flops: dict[str, float] = {}
    ours: dict[str, list[float]] = defaultdict(list)
    theirs: dict[str, list[tuple[float, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        binary = os.path.join(folder, "kernel.test")
        subprocess.run(["go", "test", "-c", "-o", binary, "./internal/kernel"], check=True)
        for _ in range(ROUNDS):
            for name, time, rate in time_noether(binary, pattern):
                ours[name].append(rate)
                flops[name] = time * rate
                theirs[name].append(time_peer(name, time))
    print("| Operation | Noether, GFLOP/s | OpenBLAS, GFLOP/s | Ratio |\n|---|---|---|---|")
    for name, rates in ours.items():
        total, overhead = map(min, zip(*theirs[name], strict=True))
        peer_rate = flops[name] / (total - overhead)
        print(f"| {name} | {max(rates):.1f} | {peer_rate:.1f} | {max(rates) / peer_rate:.2f} |")


if __name__ == "__main__":
    main()
