"""Usage: grid_scipy.py N. The meadow's rest, its rightmost eigenvalue and Euler's limit."""

import json
import sys
import time

import numpy
from scipy import sparse
from scipy.sparse import linalg


def main() -> None:
    n = int(sys.argv[1])
    start = time.perf_counter()
    line = sparse.diags([1, [-1, *[-2] * (n - 2), -1], 1], [-1, 0, 1], (n, n))
    spread = sparse.kronsum(line, line).tocsc()
    i, j = numpy.mgrid[1:n + 1, 1:n + 1]
    # From the model's start, Newton's method would find the empty meadow.
    u = (0.9 + 0.03 * numpy.sin(i + 2 * j)).ravel()
    while True:
        jacobian = (spread + sparse.diags(1 - 2 * u)).tocsc()
        step = linalg.splu(jacobian).solve(spread @ u + u * (1 - u))
        u -= step
        if abs(step).max() < 1e-12:
            break
    rightmost = linalg.eigs(jacobian, 4, sigma=0, return_eigenvectors=False).real.max()
    fastest = abs(linalg.eigs(jacobian, 1, return_eigenvectors=False)[0])
    print(json.dumps({"rightmost": rightmost, "limit": 2 / fastest,
                      "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
