import pytest

from scoring.refusal import Refusal
from server.authoring.dates import moments


@pytest.mark.parametrize(
    "cells",
    [
        ["10", "9", "11"],
        ["2024-02-01", "2024-01-13", "2024-02-01 08:00"],
        ["2024-01-01T12:00Z", "2024-01-01T13:00+02:00", "2024-01-01 05:00:00 -0800"],
        ["2024-02", "2023-12", "2024-10"],
        ["01.02.2024", "13.01.2024", "02.02.2024"],
        ["2/1/2024 9:00 AM", "1/13/2024 9:00 AM", "2/1/2024 1:00 PM"],
        ["Feb 1, 2024", "Jan 13, 2024", "Apr 2, 2024"],
    ],
)
def test_dates_are_ordered_by_time_and_not_as_text(cells):
    assert moments(cells, "day", ",").argsort().tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/02/2024", "02/01/2024"], "'01/02/2024' in row 1 is ambiguous"),
        (["2024-01-01", ""], "row 2 is empty"),
        (["2024-01-01", "soon"], "'soon' in row 2"),
        (["2024-01-01 10:00", "2024-01-01 10:00Z"], "row 2"),
    ],
)
def test_a_date_that_cannot_be_placed_is_refused_by_name(cells, cause):
    with pytest.raises(Refusal, match=f"'day'.*{cause}"):
        moments(cells, "day", ",")
