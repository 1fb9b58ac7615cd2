import pytest

from scoring.refusal import Refusal
from server.platforms import archives, handins
from server.platforms.handins import open_export
from tests.server.platforms.examples import unpacked, zipped


def test_a_plain_folder_keeps_copies_in_order_and_skips_the_labs_data(export_of):
    names = ["heron.npy", "pred_a_1_2_b.npy", "pred_o.npy", "pred_o (2).npy", "pred_o (10).npy"]
    others = ["y_test.npy", "train.csv", "sample_submission.csv", "roster.csv", "predict.py"]
    with export_of(dict.fromkeys(others + names[::-1], "")) as export:
        assert [handin.filename for handin in export.handins] == names
        assert (export.empty, export.skipped) == ([], 5)


def test_a_file_given_directly_counts_whatever_its_name(tmp_path):
    with open_export([unpacked(tmp_path, {"y_test.txt": "1"}) / "y_test.txt"], 10) as export:
        assert [(h.filename, h.read()) for h in export.handins] == [("y_test.txt", b"1")]


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (archives, "MAX_FILES"),
        (archives, "MAX_LISTING"),
        (handins, "MAX_PREDICTIONS"),
        (handins, "MAX_UNPACKED"),
    ],
)
def test_an_export_past_a_limit_is_refused_whole(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 100)
    path = zipped(tmp_path, {f"pred_{n}.npy": "0" for n in range(101)})
    with pytest.raises(Refusal) as caught, open_export([path], 1000):
        pass
    assert caught.value.code == "too_large"


def test_other_formats_are_predictions_and_the_labs_data_in_them_is_not(export_of):
    names = ["pred_a.parquet", "pred_b.rds", "pred_c.csv.gz", "pred_d.zip", "predictions.rds"]
    others = ["test.parquet", "train.rds", "train.csv.gz", "model.rds", "submissions.zip"]
    with export_of(dict.fromkeys(others + names, "")) as export:
        assert [handin.filename for handin in export.handins] == names


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        ("pred_otter.csv", ["pred_otter.zip"]),
        ("pred_otter.zip", ["predictions.csv"]),
        ("predictions.rds", ["submission.zip", "model.rds"]),
        ("lab.zip", ["test.parquet", "lab.ipynb"]),
    ],
)
def test_the_likeliest_file_of_a_handin_is_read_whatever_its_format(export_of, wanted, others):
    files = {f"submission_1/{name}": name for name in (wanted, *others)}
    with export_of(files) as export:
        assert [handin.read().decode() for handin in export.handins] == [wanted]


@pytest.mark.parametrize(
    ("name", "members", "found"),
    [
        ("pred_otter.zip", ["work/out.csv", "train.csv"], ["pred_otter.zip"]),
        ("pred_otter.csv.zip", ["pred_otter.csv"], ["pred_otter.csv.zip"]),
        ("doejane_101_5001_pred_otter.zip", ["out.csv"], ["pred_otter.zip"]),
        ("pred_otter.pt", ["pred_otter/data.pkl"], ["pred_otter.pt"]),
        ("pred_all.zip", ["pred_a.csv", "pred_b.csv"], ["pred_a.csv", "pred_b.csv"]),
        ("pred_all.zip", ["a.npy", "b.npy"], ["a.npy", "b.npy"]),
        ("pred_lab.zip", ["doejane_101_5001_pred_a.csv"], ["pred_a.csv"]),
        ("handins.zip", ["pred_a.csv"], ["pred_a.csv"]),
    ],
)
def test_a_zip_is_one_prediction_only_if_it_is_one_groups(tmp_path, name, members, found):
    path = zipped(tmp_path, dict.fromkeys(members, "")).rename(tmp_path / name)
    with open_export([path], 1000) as export:
        assert [handin.filename for handin in export.handins] == found


def test_one_groups_damaged_zip_is_left_to_the_reader(tmp_path):
    path = unpacked(tmp_path, {"pred_otter.zip": "PK"}) / "pred_otter.zip"
    with open_export([path], 1000) as export:
        assert [handin.read() for handin in export.handins] == [b"PK"]
