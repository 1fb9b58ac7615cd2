"""What a file seems to be when it is neither a NumPy array nor a table."""

import re

from scoring.refusal import Refusal

_SAVE = "Save the values with np.save or DataFrame.to_csv"
_LOOKALIKES = [
    (rb"\s*\Z", "empty", "Check that it was written and closed before it was sent"),
    (rb"PK\x03\x04.{26}[^/]{1,80}?\.npy", "an .npz archive", "Use np.save, not np.savez"),
    (
        rb"PK\x03\x04.*(?:\[Content_Types\]|xl/|docProps/|opendocument)|\xd0\xcf\x11\xe0",
        "a spreadsheet or an office document",
        "Save the sheet as CSV UTF-8",
    ),
    (rb"PK\x03\x04|PK\x05\x06", "a zip archive", "Unpack it and use the file inside"),
    (rb"\x1f\x8b|\xfd7zXZ|BZh\d1AY", "compressed", "Unpack it and use the file inside"),
    (rb"\x80[\x02-\x05]|cnumpy\.", "a Python pickle, which is never loaded", _SAVE),
    (rb"PAR1[^\w,;]|ARROW1\x00|\x89HDF", "a Parquet, Feather or HDF5 file", _SAVE),
    (rb"%PDF-", "a PDF document", _SAVE),
    (rb"\x89PNG|\xff\xd8\xff", "a picture", _SAVE),
    (rb"\xff\xfe|\xfe\xff", "UTF-16 text", "Save it as CSV UTF-8"),
    (rb"\xef\xbf\xbdNUMPY|\xc2\x93NUMPY", "an array that was saved again as text", _SAVE),
    (rb'\s*\{.*"(?:cells|nbformat)"', "a Jupyter notebook", _SAVE),
    (rb'\s*\{\s*"', "JSON", _SAVE),
    (rb"\s*(?:array\(|tensor\()?\[+\s*-?\d[^\n]*[ ,]\s*-?\d", "a printed list", _SAVE),
    (
        rb"\s*<(?i:!doctype|html|head|body|\?xml|!--)",
        "a saved web page",
        "Download the file itself, not the page that shows it",
    ),
    (
        rb"version https://git-lfs",
        "a Git LFS pointer",
        "Run git lfs pull to get the file itself",
    ),
    (
        rb"[^\n,]{1,255}\.(?:npy|csv)\s*\Z",
        "only a file's name",
        "With curl, put @ before the name: -F file=@pred_otter.npy",
    ),
    (rb"[^\x00]*\x00", "binary data with no .npy header", _SAVE),
]


def refuse_lookalike(data: bytes) -> None:
    """Refuse bytes whose start shows that they are not a table."""
    start = data[:512].removeprefix(b"\xef\xbb\xbf")
    for pattern, what, advice in _LOOKALIKES:
        if re.match(pattern, start, re.DOTALL):
            raise Refusal(
                "unreadable_file",
                f"Expected a NumPy .npy array or a CSV table, but the file seems to be {what}. "
                f"{advice}.",
            )
