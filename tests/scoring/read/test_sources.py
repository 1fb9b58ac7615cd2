import bz2
import gzip
import io
import lzma
import pickle
import subprocess
import sys
import tarfile
import tracemalloc
import zipfile

import numpy as np
import pyarrow as pa
import pytest

from scoring.read.sources import content_ending, file_ending
from tests.harness import npy
from tests.scoring.read.samples import (
    MAX_BYTES,
    count_refused_when_damaged,
    opened,
    parquet_of,
    refusal_of,
    table_in,
    zip_of,
)

TEXT = b"id,p\n1,0.25\n2,0.75\n"
PACKINGS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zip": lambda data: zip_of({"pred_otter.npy": data}),
}
every_packing = pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)


def written_by(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def write_tar(file):
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("pred_otter.csv"))


def write_feather(file):
    table = pa.table({"p": [0.5]})
    with pa.ipc.new_file(file, table.schema) as writer:
        writer.write(table)


@pytest.mark.parametrize(
    "data", [TEXT, b"PAR1,PAR2\n1,2\n", b"PAR1\n0.5\n", b"X\n2\n", b"A\n3\n1\n"]
)
def test_plain_text_is_passed_on_as_it_is(data):
    source = opened(data)
    assert (source.content, source.is_the_file, source.from_r) == (data, True, False)


def test_plain_files_import_no_library():
    code = """
import sys
import server.web.app
from scoring.read.sources import open_source
open_source(b"0.5", max_bytes=9, max_cells=9)
print(sys.modules.keys() & {"pyarrow", "rdata", "pandas", "scoring.read.binary"}, end="")
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()"


@every_packing
def test_a_packed_file_is_read_by_its_content(pack):
    assert opened(pack(TEXT)).content == TEXT
    assert opened(pack(npy([0.25, 0.75]))).content.tolist() == [0.25, 0.75]
    assert table_in(pack(parquet_of({"p": [0.25]}))) == [("p", ["0.25"])]
    assert not opened(pack(TEXT)).is_the_file
    assert not opened(pack(npy([0.5]))).is_the_file
    assert opened(npy([0.5])).is_the_file


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        ("work/anything", ["__MACOSX/work/._anything", "work/.DS_Store", "work/"]),
        ("pred_otter.csv", ["predictions_old.csv", "pred_sample.csv", "predict.py"]),
        ("submission.csv", ["sample_submission.csv", "features.csv", "lab.ipynb"]),
        ("out.csv", ["train.csv", "test.parquet", "README.md"]),
        ("pred/part-00000.snappy.parquet", ["pred/_SUCCESS"]),
        ("work\\pred_otter.csv", ["work\\.hidden\\pred_old.csv"]),
    ],
)
def test_a_zip_gives_the_file_that_is_plainly_the_prediction(wanted, others):
    assert opened(zip_of({**dict.fromkeys(others, "other"), wanted: TEXT})).content == TEXT


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "it has none"),
        (["__MACOSX/._a"], "it has none"),
        (["ann/pred_a.csv", "pred_b.npy"], "it has 'pred_a.csv', 'pred_b.npy', and each could be"),
        (["lab.ipynb", "train.csv"], "none is named as a prediction"),
        ([f"{number}" for number in range(10_001)], "more than 10,000"),
    ],
)
def test_a_zip_with_no_one_prediction_is_refused(names, cause):
    assert cause in refusal_of(zip_of(dict.fromkeys(names, ""), zipfile.ZIP_STORED)).message


@pytest.mark.parametrize(
    ("offset", "byte", "cause"),
    [(8, 1, "encrypted"), (10, 12, "unusual"), (16, 0, "damaged"), (24, 1, "damaged")],
    ids=["flags", "method", "checksum", "understated size"],
)
def test_a_member_that_cannot_be_trusted_is_refused(offset, byte, cause):
    data = bytearray(zip_of({"pred_otter.csv": TEXT}))
    data[data.index(b"PK\x01\x02") + offset] = byte
    assert cause in refusal_of(bytes(data)).message


@every_packing
def test_unpacking_stops_at_the_limit(pack):
    assert len(opened(pack(b"0" * MAX_BYTES)).content) == MAX_BYTES
    bomb = pack(b"0" * 25 * MAX_BYTES)
    tracemalloc.start()
    refusal = refusal_of(bomb)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert refusal.code == "too_large"
    assert peak < 12 * MAX_BYTES  # xz's own dictionary takes 8 MB.


def test_layers_are_few():
    data = zip_of({"a.zip": zip_of({"a.gz": gzip.compress(TEXT)})})
    assert opened(data).content == TEXT
    assert "more layers" in refusal_of(gzip.compress(data)).message


@every_packing
def test_a_damaged_packing_is_refused(pack):
    data = pack(TEXT * 20)
    assert "damaged or cut off" in refusal_of(data[:-9]).message
    assert count_refused_when_damaged(data) > 100


OTHER_FORMATS = {
    "savez": (written_by(lambda file: np.savez(file, [0.5])), "not np.savez"),
    "named savez": (written_by(lambda file: np.savez_compressed(file, pred=[1])), "not np.savez"),
    "torch": (zip_of({"pred/data.pkl": b"\x80\x02.", "pred/data/0": b""}), "from torch.save"),
    "old torch": (pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2), ".cpu().numpy()"),
    "packed pickle": (gzip.compress(pickle.dumps([0.5])), "pickle, which is never loaded"),
    "object array": (npy(np.array(["cat", "dog"], object)), ".astype(str)"),
    "xlsx": (zip_of({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "Save the sheet as CSV"),
    "feather": (written_by(write_feather), "to_parquet"),
    "hdf5": (b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
    "matlab": (b"MATLAB 5.0 MAT-file, Platform: GLNXA64", "writematrix"),
    "tar": (written_by(write_tar), "a tar archive"),
    "7z": (b"7z\xbc\xaf\x27\x1c\0\4", "zip or gzip"),
    "packed nothing": (gzip.compress(b""), "empty"),
}


@pytest.mark.parametrize(("data", "advice"), OTHER_FORMATS.values(), ids=OTHER_FORMATS)
def test_another_format_is_told_what_to_do(data, advice):
    refusal = refusal_of(data)
    assert refusal.code == "unreadable_file"
    assert advice in refusal.message


@pytest.mark.parametrize(
    ("data", "of_content", "of_file"),
    [
        (TEXT, ".csv", ".csv"),
        (npy([1]), ".npy", ".npy"),
        (parquet_of({"p": [1]}), ".parquet", ".parquet"),
        (gzip.compress(TEXT), ".csv", ".csv.gz"),
        (lzma.compress(npy([1])), ".npy", ".npy.xz"),
        (gzip.compress(b"X\n\0\0\0\3"), ".rds", ".rds"),
        (zip_of({"a.csv": TEXT}), ".csv", ".zip"),
        (b"\x1f\x8b damaged", ".csv", ".csv.gz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ending_fits_the_content(data, of_content, of_file):
    assert (content_ending(data), file_ending(data)) == (of_content, of_file)
