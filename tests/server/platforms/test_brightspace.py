from datetime import UTC, datetime

import pytest

from server.people.members import Member


@pytest.mark.parametrize("joint", ["/", " - ", "/lab/"])
def test_hand_ins_come_in_order_with_their_students_and_times(export_of, joint):
    files = {
        f"71-50 - Ann Lee-Roy - Feb 9, 2027 {time}{joint}pred_otter.npy": ""
        for time in ("1205 PM", "203 PM", "1205 AM")
    }
    with export_of(files | {"index.html": ""}) as export:
        times = [f"{datetime.fromtimestamp(h.at, UTC):%d %H:%M}" for h in export.handins]
        assert times == ["09 00:05", "09 12:05", "09 14:03"]
        assert {(h.filename, *h.members) for h in export.handins} == {
            ("pred_otter.npy", Member("Ann Lee-Roy", sid="71"))
        }
