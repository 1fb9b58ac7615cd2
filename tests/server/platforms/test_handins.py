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
