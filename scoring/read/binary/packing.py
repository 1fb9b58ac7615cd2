"""Taking one layer off a zipped or compressed file, with no trust in the sizes that it claims."""

import bz2
import gzip
import io
import lzma
import re
from contextlib import suppress
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from scoring.read import formats
from scoring.read.binary.failures import refusing_damage
from scoring.read.formats import Format
from scoring.read.frames import Budget
from scoring.read.paths import base_name, hints_at_prediction, is_data, is_lab_data, is_litter
from scoring.refusal import Refusal
from scoring.wording import listed

MAX_MEMBERS = 10_000  # This is room for a project's folder with its .git.
PIECE = 2**18

# np.savez marks even a small member as ZIP64, which tells its archive from a zipped .npy file.
_NPZ = re.compile(rb"PK\x03\x04.{26}(?:arr_0\.npy|[^/]{1,80}?\.npy\x01\x00\x10\x00)", re.DOTALL)
_ZIP_ALONE = "Zip the one file alone, or use it as it is"


def unpack(data: bytes, packing: Format, budget: Budget) -> bytes:
    if packing is Format.ZIP:
        with refusing_damage("a whole zip archive", "Zip it again"):
            return _unzipped(data, budget)
    damage = refusing_damage("a whole compressed file", "Save it again")
    with damage, _decompressing(data, packing) as stream:
        return _read_all(stream, budget)


def peek(data: bytes, compression: Format) -> bytes:
    """Enough of a compressed file's start to tell its format, or nothing if it is damaged."""
    with suppress(Exception), _decompressing(data, compression) as stream:
        return stream.read(16)
    return b""


def _decompressing(data: bytes, compression: Format) -> io.BufferedIOBase:
    if compression is Format.GZIP:
        return gzip.open(io.BytesIO(data))
    if compression is Format.BZIP2:
        return bz2.open(io.BytesIO(data))
    return lzma.open(io.BytesIO(data))


def _read_all(stream: io.BufferedIOBase | IO[bytes], budget: Budget) -> bytes:
    unpacked = io.BytesIO()
    while piece := stream.read(PIECE):
        budget.spend_bytes(len(piece))
        unpacked.write(piece)
    return unpacked.getvalue()


def _unzipped(data: bytes, budget: Budget) -> bytes:
    if _NPZ.match(data):
        raise formats.lookalike(*formats.NPZ)
    # zipfile parses the whole listing at once, so the entries' signatures are counted first.
    if data.count(b"PK\x01\x02") > MAX_MEMBERS:
        raise _bad_zip(f"it lists more than {MAX_MEMBERS:,}", _ZIP_ALONE)
    with ZipFile(io.BytesIO(data)) as archive:
        _refuse_documents(archive.namelist())
        member = _prediction_among(archive.infolist())
        if member.flag_bits & 1:
            raise _bad_zip("it is encrypted", "Zip it again without a password")
        # zipfile unpacks bzip2 and LZMA without a bound on the output.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise _bad_zip("it is compressed in an unusual way", "Use the file inside as it is")
        with archive.open(member) as stream:
            return _read_all(stream, budget)


def _refuse_documents(paths: list[str]) -> None:
    """Some programs' own formats are zips."""
    if "[Content_Types].xml" in paths or "mimetype" in paths:
        raise formats.lookalike(*formats.OFFICE)
    if paths and paths[0].endswith("/data.pkl") and not any(map(is_data, paths)):
        raise formats.lookalike(*formats.TORCH)


def _prediction_among(members: list[ZipInfo]) -> ZipInfo:
    """The only file, or the only one whose name is the most like a prediction's."""
    files = [member for member in members if _is_a_file(member.filename.replace("\\", "/"))]
    if not files:
        raise _bad_zip("it has none", _ZIP_ALONE)
    ranks = [_likelihood(base_name(file.filename)) for file in files]
    best = max(ranks)
    likeliest = [file for file, rank in zip(files, ranks, strict=True) if rank == best]
    if len(likeliest) == 1:
        return likeliest[0]
    # Folders are left out, since they often hold a student's name.
    names = listed([base_name(file.filename) for file in likeliest])
    which = "each could be the one" if best else "none is named as a prediction"
    raise _bad_zip(f"it has {names}, and {which}", _ZIP_ALONE)


def _is_a_file(path: str) -> bool:
    return not (path.endswith("/") or is_litter(path))


def _likelihood(filename: str) -> int:
    if not is_data(filename) or is_lab_data(filename):
        return 0
    if filename.lower().startswith("pred_"):
        return 3
    return 2 if hints_at_prediction(filename) else 1


def _bad_zip(why: str, advice: str) -> Refusal:
    return Refusal("unreadable_file", f"Expected a zip with one plain file, but {why}. {advice}.")
