"""What a file's first bytes say: its format, or what it seems to be if none that is read."""

import re
from enum import Enum

from scoring.read.arrays import is_array
from scoring.refusal import Refusal


class Format(Enum):
    """Each value is the format's usual ending."""

    ARRAY = ".npy"
    TEXT = ".csv"  # So is whatever has no other format's signature.
    PARQUET = ".parquet"
    RDS = ".rds"
    ZIP = ".zip"
    GZIP = ".gz"
    BZIP2 = ".bz2"
    XZ = ".xz"

    @property
    def is_compressed(self) -> bool:
        return self in (Format.GZIP, Format.BZIP2, Format.XZ)

    @property
    def is_packed(self) -> bool:
        return self is Format.ZIP or self.is_compressed


_PARQUET = rb"PAR1[^\t\n\r -~]"  # A table's first name may start with PAR1 too.
_SIGNATURES = re.compile(
    rb"(?P<PARQUET>%s)"
    rb"|(?P<RDS>X\n\x00\x00\x00[\x02\x03])"
    rb"|(?P<ZIP>PK\x03\x04|PK\x05\x06)"
    rb"|(?P<GZIP>\x1f\x8b)"
    rb"|(?P<BZIP2>BZh\d1AY&SY)"
    rb"|(?P<XZ>\xfd7zXZ)" % _PARQUET
)

SAVE_IN_R = 'saveRDS(pred, "pred_otter.rds")'
_SAVE = "Save the values with np.save or DataFrame.to_csv"
_REPACK = "Use the file inside, as it is or packed with zip or gzip"

# Each of these is a zip. They are given as what the file is, and what to do.
NPZ = ("an .npz archive", "Use np.save, not np.savez")
OFFICE = ("a spreadsheet or an office document", "Save the sheet as CSV UTF-8")
TORCH = (
    "from torch.save, which writes a pickle that is never loaded",
    'Use np.save("pred_otter.npy", tensor.detach().cpu().numpy())',
)

_LOOKALIKES = [
    (rb"\s*\Z", "empty", "Check that it was written and closed before it was sent"),
    (rb"PK\x03\x04.{26}[^/]{1,255}/data\.pkl|\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19", *TORCH),
    (rb"PK\x03\x04.{26}[^/]{1,80}?\.npy", *NPZ),
    (rb"PK\x03\x04.*(?:\[Content_Types\]|xl/|docProps/|opendocument)|\xd0\xcf\x11\xe0", *OFFICE),
    (rb"PK\x03\x04|PK\x05\x06", "a zip archive", "Unpack it and use the file inside"),
    (rb"\x1f\x8b|\xfd7zXZ|BZh\d1AY", "compressed", "Unpack it and use the file inside"),
    (rb".{257}ustar(?:\x00|  \x00)", "a tar archive", _REPACK),
    (rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd", "packed with 7-Zip, RAR or Zstandard", _REPACK),
    (rb"\x80[\x02-\x05]|cnumpy\.", "a Python pickle, which is never loaded", _SAVE),
    (_PARQUET, "a Parquet file", _SAVE),
    (rb"PARE[\x00-\x08\x15]", "an encrypted Parquet file", "Write it again without encryption"),
    (
        rb"ARROW1\x00|FEA1\x00",
        "a Feather or Arrow file",
        "Save it with to_parquet or to_csv instead, or in R with write_parquet() or write.csv()",
    ),
    (rb"\x89HDF", "an HDF5 file", _SAVE),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB .mat file", "Save the values with writematrix"),
    (
        rb"RD[ABX][23]\r?\n",
        "an .RData file from R's save() or save.image()",
        f"Save the one object instead: {SAVE_IN_R}",
    ),
    (
        rb"A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n|B\n[\x02\x03]\x00{3}",
        "an R object in a form that is not saveRDS()'s usual one",
        f"Save it with no other arguments: {SAVE_IN_R}",
    ),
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
        rb"[^\n,]{1,255}\.(?:npy|csv|parquet|rds|gz|zip)\s*\Z",
        "only a file's name",
        "With curl, put @ before the name: -F file=@pred_otter.npy",
    ),
    (rb"[^\x00]*\x00", "binary data with no .npy header", _SAVE),
]


def format_of(data: bytes) -> Format:
    if is_array(data):
        return Format.ARRAY
    found = _SIGNATURES.match(data)
    return Format[found.lastgroup] if found and found.lastgroup else Format.TEXT


def refuse_lookalike(data: bytes) -> None:
    """Refuse bytes whose start shows that they are not a table."""
    start = data[:512].removeprefix(b"\xef\xbb\xbf")
    for pattern, what, advice in _LOOKALIKES:
        if re.match(pattern, start, re.DOTALL):
            raise lookalike(what, advice)


def lookalike(what: str, advice: str) -> Refusal:
    return Refusal(
        "unreadable_file",
        f"Expected a NumPy .npy array or a CSV table, but the file seems to be {what}. {advice}.",
    )
