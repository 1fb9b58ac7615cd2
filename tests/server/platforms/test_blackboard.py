from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from server.people.members import Member
from server.platforms.handins import open_export
from tests.server.platforms.examples import zipped

FILES = {
    "Lab_3_2027_a_lee_attempt_2027-07-09-10-00-00_pred_otter.npy": "second",
    "Lab_3_2027_a_lee_attempt_2027-07-08-14-03-11_pred_otter.npy": "first",
    "Lab_3_2027_a_lee_attempt_2027-07-08-14-03-11.txt": "Name: Ann Lee (a_lee)\r\nAssignment: x",
    "Lab_3_2027_broy_attempt_2027-07-10-09-00-00_pred_heron.npy": "third",
    "Lab_3_2027_ckim_attempt_2027-07-10-09-00-00.txt": "Name: Cy Kim (ckim)\n",
}


def test_attempts_come_in_order_with_their_students(export_of):
    ann = Member("Ann Lee", sid="a_lee")
    with export_of(FILES) as export:
        assert [(h.read(), h.filename, *h.members) for h in export.handins] == [
            (b"first", "pred_otter.npy", ann),
            (b"second", "pred_otter.npy", ann),
            (b"third", "pred_heron.npy", Member("broy", sid="broy")),
        ]
        assert [empty.members for empty in export.empty] == [(Member("Cy Kim", sid="ckim"),)]


def test_times_are_in_the_challenges_zone(tmp_path):
    with open_export([zipped(tmp_path, FILES)], 1000, ZoneInfo("America/New_York")) as export:
        assert export.handins[1].at == datetime(2027, 7, 9, 14, tzinfo=UTC).timestamp()
