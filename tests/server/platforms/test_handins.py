import zipfile

import pytest

from scoring.refusal import Refusal
from server.people.members import Member
from server.platforms import archives, handins
from server.platforms.handins import Empty, open_export


def zipped(folder, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / "export.zip", "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return folder / "export.zip"


def unpacked(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


@pytest.fixture(params=[zipped, unpacked])
def export_of(request, tmp_path):
    return lambda files: open_export([request.param(tmp_path, files)], 1000)


def entry(number, name, day):
    return (
        f"submission_{number}:\n  :submitters:\n  - :name: {name}\n"
        f"  :created_at: 1970-01-0{day} 00:00:00.000000000 Z\n"
    )


def test_a_gradescope_export_comes_in_the_order_of_handing_in(export_of):
    top = "assignment_9_export"
    metadata = entry(1, "Ann", 3) + entry(2, "Bo", 2) + entry(3, "Cy", 2) + entry(4, "Di", 2)
    files = {
        f"{top}/submission_metadata.yml": metadata,
        f"{top}/submission_1/lab/pred_otter.npy": "otter",
        f"{top}/submission_1/lab/pred_{{codename}}.npy": "",
        f"{top}/submission_1/lab/._pred_otter.npy": "",
        f"{top}/submission_1/.ipynb_checkpoints/pred_old.npy": "",
        f"{top}/submission_1/submission_metadata.yml": "[",
        f"{top}/submission_2/predictions.csv": "nameless",
        f"{top}/submission_2/cv_results.csv": "",
        f"{top}/submission_3/lab.ipynb": "",
        f"{top}/submission_3/X_test.npy": "",
        f"{top}/submission_3/pred_sample.csv": "",
        f"__MACOSX/{top}/submission_1/pred_otter.npy": "",
    }
    with export_of(files) as export:
        assert [(h.filename, h.members, h.at, h.read()) for h in export.handins] == [
            ("predictions.csv", (Member("Bo"),), 86_400, b"nameless"),
            ("pred_otter.npy", (Member("Ann"),), 172_800, b"otter"),
        ]
        assert export.handins[1].path == f"{top}/submission_1/lab/pred_otter.npy"
        assert [handin.serial for handin in export.handins] == [0, 0]
        assert export.empty == [
            Empty("submission_3", (Member("Cy"),)),
            Empty("submission_4", (Member("Di"),)),
        ]


def test_a_canvas_export_gives_names_and_the_late_flag(export_of):
    files = {
        "leeann_LATE_11_902_pred_team_1_2_b-1.npy": "",
        "roybo_12_901_pred_heron.csv": "",
        "roybo_12_900_y_train-1.npy": "",
        "kimcy_13_text.html": "",
    }
    with export_of(files) as export:
        assert [(h.filename, h.members, h.late, h.platform) for h in export.handins] == [
            ("pred_heron.csv", (Member("roybo", sid="12"),), False, "canvas"),
            ("pred_team_1_2_b-1.npy", (Member("leeann", sid="11"),), True, "canvas"),
        ]
        assert export.empty == [Empty("kimcy_13", (Member("kimcy", sid="13"),))]
        assert export.skipped == 2
        assert [handin.serial for handin in export.handins] == [901, 902]


@pytest.mark.parametrize("joint", ["file/", "file_/", "file_", "file/lab/"])
def test_each_moodle_layout_gives_the_full_name(export_of, joint):
    with export_of({f"Zoë O'Neil_41_assignsubmission_{joint}pred_otter.npy": ""}) as export:
        [handin] = export.handins
        assert (handin.filename, handin.members) == ("pred_otter.npy", (Member("Zoë O'Neil"),))


def test_namesakes_on_moodle_stay_two_people(export_of):
    with export_of({f"Wei Li_{n}_assignsubmission_file/pred.npy": "" for n in (1, 2)}) as export:
        assert [handin.members[0].sid for handin in export.handins] == ["1", "2"]


def test_a_plain_folder_keeps_copies_in_order_and_skips_the_labs_data(export_of):
    names = ["heron.npy", "pred_a_1_2_b.npy", "pred_o.npy", "pred_o (2).npy", "pred_o (10).npy"]
    others = ["y_test.npy", "train.csv", "sample_submission.csv", "roster.csv", "predict.py"]
    with export_of(dict.fromkeys(others + names[::-1], "")) as export:
        assert [handin.filename for handin in export.handins] == names
        assert (export.empty, export.skipped) == ([], 5)


def test_a_file_given_directly_counts_whatever_its_name(tmp_path):
    with open_export([unpacked(tmp_path, {"y_test.txt": "1"}) / "y_test.txt"], 10) as export:
        assert [(h.filename, h.read()) for h in export.handins] == [("y_test.txt", b"1")]


def refusal_of_only_file(path):
    with open_export([path], 1000) as export, pytest.raises(Refusal) as caught:
        export.handins[0].read()
    return caught.value.message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("pred_bomb.npy", "0" * 1001, "at most 1,000 bytes"),
        ("../pred_otter.npy", "", "leads out"),
        ("/pred_otter.npy", "", "leads out"),
        ("submission_1/lab.zip", "", "zips inside"),
    ],
    ids=["large", "climbing", "absolute", "nested"],
)
def test_a_bad_member_refuses_only_its_own_reading(tmp_path, name, content, cause):
    assert cause in refusal_of_only_file(zipped(tmp_path, {name: content}))


@pytest.mark.parametrize(
    ("offset", "byte", "cause"),
    [(8, 1, "encrypted"), (10, 12, "unusual"), (16, 0, "damaged"), (24, 1, "damaged")],
    ids=["flags", "method", "checksum", "understated size"],
)
def test_a_member_that_cannot_be_trusted_is_refused(tmp_path, offset, byte, cause):
    path = zipped(tmp_path, {"pred_otter.npy": "0" * 200})
    data = bytearray(path.read_bytes())
    data[data.index(b"PK\x01\x02") + offset] = byte
    path.write_bytes(data)
    assert cause in refusal_of_only_file(path)


def test_a_link_in_a_folder_is_not_followed(tmp_path):
    unpacked(tmp_path, {"y_test.npy": "labels"})
    (tmp_path / "pred_otter.npy").symlink_to("y_test.npy")
    assert "link" in refusal_of_only_file(tmp_path)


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


@pytest.mark.parametrize(("name", "code"), [("a.zip", "unreadable_file"), ("b.zip", "not_found")])
def test_a_damaged_or_missing_zip_is_refused_by_name(tmp_path, name, code):
    unpacked(tmp_path, {"a.zip": "<html>"})
    with pytest.raises(Refusal, match=name) as caught, open_export([tmp_path / name], 1000):
        pass
    assert caught.value.code == code
