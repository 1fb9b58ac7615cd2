"""What each lab's `data.draw` takes and returns."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Secret:
    seed: int = field(repr=False)

    def stream(self, purpose: str) -> np.random.Generator:
        """A generator that says nothing about the seed or about any other purpose's generator.

        NumPy's generators are not cryptographic, so published features may betray the state that
        made them. Whatever is hidden therefore gets a stream of its own, behind a hash.
        """
        digest = hashlib.sha256(f"{self.seed}/{purpose}".encode()).digest()
        return np.random.default_rng(int.from_bytes(digest))

    def labels(self, purpose: str, p: Array) -> Array:
        """One 0 or 1 for each probability."""
        return (self.stream(purpose).random(len(p)) < p).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Draw:
    X_train: Array
    y_train: Array
    X_test: Array
    y_test: Array
    sample: Array  # a valid prediction, to try the upload with
    baselines: dict[str, Array]
    extras: dict[str, Array] = field(default_factory=dict)  # further downloads, by name
    clusters: Array | None = None  # test rows that are split and resampled together

    @property
    def downloads(self) -> dict[str, Array]:
        return {
            "X_train": self.X_train,
            "y_train": self.y_train,
            "X_test": self.X_test,
            **self.extras,
            "pred_sample": self.sample,
        }


def sigmoid(log_odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-log_odds)))
