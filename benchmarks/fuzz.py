"""Fuzz a reader: python -m benchmarks.fuzz array|table|filename|export SECONDS [CORPUS]

Needs `pip install atheris`. It fails on a warning, on any exception but Refusal, and on an
accepted value that is not finite. The input that did it is saved beside the corpus folder.
"""

import io
import sys
import tempfile
import warnings
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["scoring"]):
    from scoring.metrics import METRICS
    from scoring.read.doubts import refuse_doubtful
    from scoring.read.labels import read_labels
    from scoring.read.predictions import read_prediction
    from scoring.refusal import Refusal
    from scoring.task import Task
    from scoring.wording import fold
    from server.authoring.splitting import split_table
    from server.groups.codenames import clean, from_filename
    from server.platforms.grouping import Grouping
    from server.platforms.handins import open_export

PETS = ("cat", "dog", "emu")
TEXT = replace(METRICS["accuracy"], takes="text")
KEYS = ("a\x1f1", "a\x1f2", "b\x1f1")
TASKS = [
    Task(METRICS["log_loss"], 3, ("0", "1")),
    Task(METRICS["log_loss"], 3, PETS, ids=("1", "2", "3")),
    Task(METRICS["accuracy"], 3, PETS),
    Task(METRICS["f1"], 3, ("0", "1"), ids=("a", "b", "c")),
    Task(METRICS["rmse"], 3, train_rows=4),
    Task(METRICS["roc_auc"], 3, ("no", "yes"), id_names=("id",), targets=("y",)),
    Task(METRICS["accuracy"], 3, ("1", "2", "5"), targets=("y", "z")),
    Task(METRICS["accuracy"], 3),
    Task(METRICS["mae"], 3, ids=KEYS, id_names=("id", "day"), targets=("y", "z")),
    Task(TEXT, 3, ids=("1", "2", "3"), id_names=("id",), targets=("answer",)),
]
SPLITS = [{}, {"time": "day"}, {"group_by": "who"}, {"time": "day", "group_by": "who"}]
ZIP = Path(tempfile.mkdtemp(prefix="fuzz-"), "export.zip")


def values(data: bytes) -> None:
    for task in TASKS:
        with suppress(Refusal):
            found = read_prediction(data, "pred_otter.npy", task).values
            assert found.shape == task.shape and is_valid(found)
            if task.metric.takes == "probabilities" and not task.takes_any_scores:
                assert 0 <= found.min() <= found.max() <= 1
    for metric in METRICS["accuracy"], METRICS["rmse"], TEXT:
        for names in {}, {"id_names": ("id", "day"), "targets": ("y", "z")}:
            with suppress(Refusal):
                labels = read_labels(data, "y_test.npy", metric, **names)
                assert labels.y.shape[0] == labels.task.rows and is_valid(labels.y)
                refuse_doubtful(labels)


def is_valid(found) -> bool:
    if found.dtype == object:
        return all(isinstance(cell, str) for cell in found.flat)
    return np.isfinite(found).all()


def table(data: bytes) -> None:
    values(data)
    with suppress(Refusal):
        split = split_table(data, "answer", seed=0, **SPLITS[len(data) % len(SPLITS)])
        check_split(split)


def check_split(split) -> None:
    try:
        task = read_labels(split.files["y_test.csv"], "y_test.csv", split.metric).task
        for name, data in split.files.items():
            if name.startswith("baselines/"):
                read_prediction(data, name, task)
    except Refusal as refusal:
        raise AssertionError("a split's own files were refused") from refusal


def filename(data: bytes) -> None:
    try:
        codename = from_filename(data.decode("utf-8", "surrogateescape"))
    except Refusal as refusal:
        assert refusal.message.isprintable()
    else:
        assert clean(codename) == codename and fold(codename).encode()


def export(data: bytes) -> None:
    # Few mutations leave a zip whole, so other inputs are packed: name, NUL, content, NUL, ...
    ZIP.write_bytes(data if data.startswith(b"PK") else packed(data))
    grouping = Grouping()
    with suppress(Refusal), open_export([ZIP], 1000) as found:
        for handin in found.handins:
            with suppress(Refusal):
                placement = grouping.place(handin, handin.read().hex())
                f"{handin.path} {handin.members} {placement.remark}".encode()


def packed(data: bytes) -> bytes:
    file = io.BytesIO()
    parts = data.split(b"\0")
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        names = [name.decode("utf-8", "replace") or "x" for name in parts[::2]]
        for name, content in dict(zip(names, parts[1::2], strict=False)).items():
            archive.writestr(name, content)
    return file.getvalue()


def npy(array) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


EXPORTS = [
    b"submission_1/pred_a.npy\0x\0submission_metadata.yml\0---\nsubmission_1:\n  :submitters: &a\n"
    b"  - :name: Ann\n  :created_at: 2023-12-02 02:52:07.9 Z\n...\n"
    b"submission_2:\n  :submitters: *a",
    b"1/pred.csv\0x\0submission_metadata.csv\0Name,Submission ID,Submission Time\n"
    b"Ann,1,2023-12-02 02:52:07 -0800\n",
    b"ann_LATE_1_2_pred_a-1.npy\0x\0Bo Roy_4_assignsubmission_file/pred_a.npy\0y",
]
READERS = {
    "array": (values, [npy(a) for a in ([0.5, 0, 1], np.eye(3, dtype=">f2"), PETS, [0, 1, 1])]),
    "table": (
        table,
        [
            b"0\n0.5\n0.25\n1\n",
            b"Title\n\nid;emu;cat;dog\r\n3;0,5;0,5;0\r\n1;1;0;0\r\n2;0;0;1\r\n",
            b'"","x"\n"1","cat"\n"2","dog"\n"3","cat"\n',
            b"day,z,id,y,Weight\n1,2,a,1,1\n2,5,a,2,0\n1,1,b,5,2\n",
            b"a,b,c,d,e,P(no),P(yes)\n" + b"1,2,3,4,x,0.25,0.75\n" * 3,
            b'id,answer\n3,"a, ""b""\nc"\n1,\n2,NA\n',
            b"id,y,Usage,cluster\na,1,Public,k\nb,0,Private,k\nc,1,Ignored,m\n",
            b"day,who,answer\n" + b"".join(b"1/1%d/24,%d,%d\n" % (i, i, i % 2) for i in range(9)),
        ],
    ),
    "filename": (filename, [b"C:\\x\\PRED_{otter} (2).npy", "pred_é👩\u200d🔬.csv".encode()]),
    "export": (export, [*EXPORTS, *map(packed, EXPORTS)]),
}


def main() -> None:
    if len(sys.argv) not in (3, 4) or sys.argv[1] not in READERS:
        sys.exit(__doc__)
    reader, seconds, *folder = sys.argv[1:]
    corpus = Path(folder[0] if folder else tempfile.mkdtemp(prefix=f"fuzz-{reader}-"))
    corpus.mkdir(parents=True, exist_ok=True)
    target, seeds = READERS[reader]
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    warnings.simplefilter("error")
    options = [f"-max_total_time={seconds}", "-timeout=20", f"-artifact_prefix={corpus}-"]
    atheris.Setup([sys.argv[0], str(corpus), "-print_final_stats=1", *options], target)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
