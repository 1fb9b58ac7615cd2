import pytest

from server.people.members import Member


@pytest.mark.parametrize("joint", ["file/", "file_/", "file_", "file/lab/"])
def test_each_moodle_layout_gives_the_full_name(export_of, joint):
    with export_of({f"Zoë O'Neil_41_assignsubmission_{joint}pred_otter.npy": ""}) as export:
        [handin] = export.handins
        assert (handin.filename, handin.members) == ("pred_otter.npy", (Member("Zoë O'Neil"),))


def test_namesakes_on_moodle_stay_two_people(export_of):
    with export_of({f"Wei Li_{n}_assignsubmission_file/pred.npy": "" for n in (1, 2)}) as export:
        assert [handin.members[0].sid for handin in export.handins] == ["1", "2"]


def test_a_students_file_is_never_read_as_another_platforms_metadata(export_of):
    folder = "Ann Lee_41_assignsubmission_file"
    files = {f"{folder}/submission_metadata.yml": "[", f"{folder}/pred_otter.npy": ""}
    with export_of(files) as export:
        assert [handin.members for handin in export.handins] == [(Member("Ann Lee"),)]
