"""When two arrays differ only by floating-point rounding."""

import numpy as np

from scoring.weights import Floats

SINGLE = float(np.finfo(np.float32).eps)  # Many libraries predict and save in single precision.
DOUBLE = 64 * float(np.finfo(np.float64).eps)  # This leaves room for a chain of operations.
OF_SPREAD = 1e-3


def tolerance(values: Floats) -> Floats:
    """How far rounding may move each of these values."""
    sizes = _sizes(values)
    allowed = SINGLE * sizes
    deviations = values - np.median(values)
    if deviations.any():
        # Single precision would blur values such as 1e9 ± 1 into one, and that is a real error.
        allowed = np.minimum(allowed, OF_SPREAD * _sizes(deviations))
    return np.maximum(allowed, DOUBLE * sizes).clip(min=np.finfo(np.float64).tiny)


def alike(one: Floats, other: Floats, allowed: Floats) -> bool:
    """Whether the differences, each divided by what is allowed, have a mean square of 1 or less."""
    # The first value settles it for nearly every file, which keeps scoring fast.
    if abs(one.flat[0] - other.flat[0]) > allowed.flat[0] * one.size:
        return False
    with np.errstate(over="ignore"):
        return bool(np.square((one - other) / allowed).mean() <= 1)


def _sizes(values: Floats) -> Floats:
    """A value near 0 has the rounding error of the larger numbers that it was computed from."""
    sizes = np.abs(values)
    if not sizes.any():
        return sizes
    return sizes.clip(min=np.median(sizes[sizes > 0]))
