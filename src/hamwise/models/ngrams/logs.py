"""Logarithms with the same last bit on every machine, which the C library does not promise."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import floor, frexp, ldexp, sqrt

_LN2 = cython.declare(cython.double, 0.6931471805599453)


def ln(x: cython.double) -> cython.double:
    exponent: cython.int = 0
    x = frexp(x, cython.address(exponent))
    if x < sqrt(0.5):
        x, exponent = 2 * x, exponent - 1
    x = (x - 1) / (x + 1)
    series: cython.double = 0
    power: cython.int
    for power in range(21, 0, -2):
        series = series * (x * x) + 1.0 / power
    return cython.cast(cython.double, 2 * x * series + exponent * _LN2)


def exp(x: cython.double) -> cython.double:
    exponent: cython.int = cython.cast(cython.int, floor(x / _LN2 + 0.5))
    x -= exponent * _LN2
    series: cython.double = 1
    power: cython.int
    for power in range(13, 0, -1):
        series = 1 + series * (x / power)
    return cython.cast(cython.double, ldexp(series, exponent))


def asinh(x: cython.double) -> float:
    """Like x near 0, and like its logarithm far from it."""
    size: cython.double = ln(abs(x) + sqrt(x * x + 1))
    return size if x >= 0 else -size
