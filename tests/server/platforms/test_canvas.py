import pytest

from server.people.members import Member
from server.platforms.handins import Empty
from tests.server.platforms.examples import ANN, BO, CY, codenames, place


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
        assert export.empty == [Empty("kimcy_13", (Member("kimcy", sid="13"),), "canvas")]
        assert export.skipped == 2
        assert [handin.serial for handin in export.handins] == [901, 902]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("otter-1", "otter"),
        ("team-1", "team-1"),
        ("team-1-2", "team-1"),
        ("apollo-13", "apollo-13"),
    ],
)
def test_the_instructor_is_told_how_a_canvas_suffix_was_read(written, read):
    [placement] = place((written, "a", ANN), platform="canvas")
    assert placement.codename == read and "Canvas" in placement.remark
    assert codenames((written, "a", ANN)) == [written]


def test_a_canvas_suffix_is_kept_where_dropping_it_would_clash():
    files = ("fox", "a", ANN), ("fox-1", "a", BO), ("fox-2", "b", CY)
    assert codenames(*files, platform="canvas") == ["fox", "fox", "fox-2"]


def test_an_anonymous_export_gives_the_late_flag_and_no_names(export_of):
    files = {
        "anon_aB3xZ_901_pred_otter.npy": "",
        "anon_aB3xZ_902_features.npy": "",
        "LATE_anon_12345_903_pred_heron.npy": "",
    }
    with export_of(files) as export:
        assert [(h.filename, h.members, h.late) for h in export.handins] == [
            ("pred_otter.npy", (), False),
            ("pred_heron.npy", (), True),
        ]


def test_a_uuid_is_no_part_of_a_name(export_of):
    uuid = "0a1b2c3d-1111-4222-8333-444455556666"
    files = {f"leeann_11_901_pred_otter-{uuid}.npy": "", f"roybo_12_902_X_test-{uuid}.npy": ""}
    with export_of(files) as export:
        assert [handin.filename for handin in export.handins] == ["pred_otter.npy"]
