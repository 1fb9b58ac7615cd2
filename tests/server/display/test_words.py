from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from server.display import words


@pytest.mark.parametrize(
    ("value", "text"), [(0.5, "0.50000"), (12345.0, "12345"), (1e-7, "1.0000e-07"), (None, "")]
)
def test_numbers_show_five_digits(value, text):
    assert words.number(value) == text


def test_a_message_is_escaped_once_and_its_backticks_mark_code():
    assert words.message("Send `<file>` & wait") == "Send <code>&lt;file&gt;</code> &amp; wait"


def test_sizes_have_three_digits_at_most():
    sizes = [words.size(n) for n in (0, 999, 1000, 80_128, 999_999, 2e9)]
    assert sizes == ["0 B", "999 B", "1 kB", "80.1 kB", "1 MB", "2 GB"]


def test_differences_line_up():
    assert words.signed(0.0087, -0.00029) == "+0.00870"
    assert words.signed(-2e-05) == "−0.00002"
    assert words.signed(1.5e20) == "+1.5e+20"


def test_a_rough_figure_needs_no_exponent():
    assert [words.roughly(x) for x in (-0.01449, 1234.5)] == ["0.014", "1200"]


def test_a_moment_names_its_zone():
    when = datetime(2027, 2, 9, 21, tzinfo=ZoneInfo("America/Los_Angeles"))
    assert ">9 Feb 2027, 21:00 PST<" in words.moment(when)
    assert 'datetime="2027-02-09T21:00:00-08:00"' in words.moment(when.isoformat())
