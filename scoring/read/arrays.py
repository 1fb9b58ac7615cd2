"""The .npy reader. It never unpickles, and trusts no size that a header claims."""

import math
import re
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Floats
from scoring.refusal import Refusal
from scoring.wording import quoted

MAGIC = b"\x93NUMPY"
MAX_HEADER = 4096  # np.save writes 128 bytes for any array of plain values

# numpy.lib.format is avoided: it hands the header to np.dtype, where 'M8[s/0]' kills the process.
_DESCR = re.compile(r"""['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)""")
_ORDER = re.compile(r"""['"]fortran_order['"]\s*:\s*(True|False)""")
_SHAPE = re.compile(r"""['"]shape['"]\s*:\s*\( *((?:\d{1,18}L? *(?:, *|(?=\)))){0,8})\)""")
_PLAIN = re.compile(r"[<>|=]?(?:b1|[iu][1248]|f(?:2|4|8|12|16)|[US][1-9]\d{0,3})")
_OTHER_KINDS = {
    "O": "Python objects, which are stored as a pickle and never loaded. Convert them first: "
    "an array of words with .astype(str), a pandas column of words with np.asarray(values, "
    "dtype=str), and numbers with np.asarray(values, dtype=float)",
    "c": "complex numbers. Save their real part, values.real",
    "V": "records with named fields. Save the one field that holds the values",
    "M": "dates. Save numbers instead",
    "m": "durations. Save numbers instead",
}


def is_array(data: bytes) -> bool:
    return data.startswith(MAGIC[:2])


def read_array(data: bytes) -> NDArray[Any]:
    """A read-only view of the numbers or words in a .npy file."""
    if data[:8] not in (MAGIC + b"\x01\x00", MAGIC + b"\x02\x00", MAGIC + b"\x03\x00"):
        raise _damaged("it does not start as one does")
    start = 10 if data[6] == 1 else 12
    end = start + int.from_bytes(data[8:start], "little")
    if end > min(len(data), MAX_HEADER):
        raise _damaged("its header is cut off or too long")
    dtype, shape, fortran = _header(data[start:end])
    claimed = math.prod(shape) * dtype.itemsize
    present = len(data) - end
    if claimed != present:
        cause = "it is cut off" if present < claimed else "something was added to it"
        raise _damaged(
            f"{cause}: shape {shape} takes {claimed:,} bytes, and {present:,} follow the header"
        )
    if not claimed:
        return np.empty(0, dtype)  # NumPy cannot make an empty array with huge other sides.
    return np.frombuffer(data, dtype, offset=end).reshape(shape, order="F" if fortran else "C")


def holds_words(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "US"


def as_floats(array: NDArray[Any]) -> Floats:
    with np.errstate(all="ignore"):  # Long doubles may overflow, and callers refuse infinities.
        return array.astype(np.float64, order="C", copy=False)


def as_words(array: NDArray[Any]) -> list[str]:
    # The raw bytes are decoded here, because NumPy trusts them to be valid code points.
    encoding = "utf-8" if array.dtype.kind == "S" else "utf-32-le"
    raw = array.astype(array.dtype.newbyteorder("<")).tobytes()
    size = array.itemsize
    try:
        words = [raw[at : at + size].decode(encoding) for at in range(0, len(raw), size)]
    except UnicodeDecodeError:
        raise _damaged("its words are not valid Unicode") from None
    return [word.rstrip("\0").strip() for word in words]


@lru_cache(maxsize=64)
def _header(header: bytes) -> tuple[np.dtype[Any], tuple[int, ...], bool]:
    text = header.decode("latin-1")
    descr = _DESCR.search(text)
    order = _ORDER.search(text)
    shape = _SHAPE.search(text)
    if not (descr and order and shape):
        raise _damaged("its header is damaged")
    name = descr[1] or "V"
    if not _PLAIN.fullmatch(name):
        other = f"values of type {quoted(name)}. Convert them with values.astype(float)"
        holds = _OTHER_KINDS.get(name.lstrip("<>|=")[:1], other)
        raise Refusal("unreadable_file", f"Expected an array of numbers, but it holds {holds}.")
    try:
        dtype = np.dtype(name)
    except TypeError:
        raise _damaged("its long doubles are those of another kind of computer") from None
    return dtype, tuple(map(int, re.findall(r"\d+", shape[1]))), order[1] == "True"


def _damaged(how: str) -> Refusal:
    return Refusal(
        "unreadable_file",
        f"Expected a whole .npy file, but {how}. Save it again with one call of np.save, and "
        "send it unchanged (with curl, -F or -T, never -d).",
    )
