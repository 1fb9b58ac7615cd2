import pytest

from scoring.refusal import Refusal
from server.platforms.layouts import FOLDERS_NOT_READ


@pytest.mark.parametrize(
    ("paths", "said"),
    [
        (["alee-0208-pred_otter.npy", "broy-0209-pred_heron.npy"], "prefix"),
        (["lab/Ann Lee/submission.npy", "lab/Bo Roy/submission.npy"], "only its folders"),
        (["Ann 2027-02-08/pred_otter.npy", "Bo 2027-02-11/pred_heron.npy"], "times"),
        (
            [
                "71-50 - Ann - 8 février 2027 1403/pred_a.npy",
                "72-50 - Bo - 9 mars 2027 900/pred_b.npy",
            ],
            "times",
        ),
        (["Ann/v1/pred_otter.npy", "Ann/v2/pred_otter.npy", "Bo/v1/pred_heron.npy"], "attempts"),
    ],
)
def test_an_unknown_layout_is_refused(export_of, paths, said):
    files = dict.fromkeys(paths, "")
    with pytest.raises(Refusal, match=f"layout is unknown.*{said}"), export_of(files):
        pass


@pytest.mark.parametrize(
    ("paths", "notes"),
    [
        (["lab/pred_otter.npy", "lab/pred_heron.npy", "lab/my_predictions.csv"], ()),
        ([f"{day}/pred_{day}{n}.npy" for day in ("tue", "fri") for n in range(4)], ()),
        (["Ann/pred_otter.npy", "Bo/pred_heron.npy"], (FOLDERS_NOT_READ,)),
    ],
)
def test_files_that_are_named_for_their_groups_are_read_in_any_folders(export_of, paths, notes):
    with export_of(dict.fromkeys(paths, "")) as export:
        assert (len(export.handins), export.notes) == (len(paths), notes)


@pytest.mark.parametrize(
    "forged",
    ["x_alee_attempt_2020-01-01-00-00-00_pred_a.npy", "Ann_41_assignsubmission_file_pred_a.npy"],
)
def test_a_files_name_cannot_pass_for_another_platforms(export_of, forged):
    with export_of({"leeann_11_901_pred_a.npy": "", f"roybo_12_902_{forged}": ""}) as export:
        assert [(h.members[0].sid, h.at) for h in export.handins] == [("11", None), ("12", None)]
