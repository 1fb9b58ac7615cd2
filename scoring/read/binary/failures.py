"""Turning whatever a library makes of a damaged file into a refusal."""

from collections.abc import Iterator
from contextlib import contextmanager

from scoring.refusal import Refusal


@contextmanager
def refusing_damage(kind: str, advice: str) -> Iterator[None]:
    try:
        yield
    except (Refusal, ImportError):  # A broken installation is not the file's fault.
        raise
    except MemoryError:
        raise Refusal(
            "too_large",
            f"Expected {kind} that fits in memory, but this one claims far more. {advice}.",
        ) from None
    except Exception:  # Each library raises a dozen unrelated types on damaged input.
        raise Refusal(
            "unreadable_file",
            f"Expected {kind}, but it is damaged or cut off. {advice}, and send it unchanged "
            "(with curl, -F or -T, never -d).",
        ) from None
