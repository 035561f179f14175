"""Times the engine's matrix product against the OpenBLAS in NumPy's wheels, on one core."""

import os
import statistics
import timeit

os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np

from acerlab import tensor as t

WIDTH, ROUNDS = 1024, 31


def rates(a: np.ndarray, b: np.ndarray) -> list[float]:
    """Returns the medians of acerlab's GFLOP/s, OpenBLAS's GFLOP/s and their ratio, from alternating runs."""
    x, y, out = t.from_dlpack(a), t.from_dlpack(b), a @ b
    np.testing.assert_allclose(t.to_numpy(x @ y)[0], out, rtol=1e-5, atol=1e-3, equal_nan=False)
    products = t.record(lambda: x @ y), lambda: np.matmul(a, b, out=out)
    rounds = [[2e-9 * a.size * b.shape[1] / timeit.timeit(each, number=1) for each in products] for _ in range(ROUNDS)]
    return [*map(statistics.median, zip(*rounds, strict=True)), statistics.median(np.divide(*np.transpose(rounds)))]


if __name__ == "__main__":
    if "openblas" not in np.show_config("dicts")["Build Dependencies"]["blas"]["name"]:
        raise SystemExit("this NumPy has another BLAS than OpenBLAS; install its wheel")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    square, batch = (np.random.default_rng(0).standard_normal((rows, WIDTH), np.float32) for rows in (WIDTH, 512))
    cases = {
        "1,024 cubed": (square, square.copy()),
        "a layer's outputs, for 512 rows": (batch, square),
        "its input cotangents": (batch, square.T),
        "its weight gradient": (batch.T, batch.copy()),
    }
    print("| Product | acerlab, GFLOP/s | OpenBLAS | Ratio |\n|---|---|---|---|")
    for name, (a, b) in cases.items():
        print("| {} | {:.0f} | {:.0f} | {:.2f} |".format(name, *rates(a, b)))
