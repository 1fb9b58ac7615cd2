import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.read.tables.reading import read_table
from scoring.refusal import Refusal


def read(text):
    table = read_table(text.encode())
    return table.header, table.columns


@pytest.mark.parametrize(
    "text",
    [
        "id,p\n7,0.5\n8,0.25\n9,1",
        "\ufeffid,p\r\n7,0.5\r\n8,0.25\r\n9,1\r\n",
        "id,p\r7,0.5\r8,0.25\r9,1\r",
        "id,p\r\r\n7,0.5\r\r\n8,0.25\r\r\n9,1\r\r\n",
        "id;p\n7;0.5\n8;0.25\n9;1\n",
        "id\tp\n7\t0.5\n8\t0.25\n9\t1\n",
        "# id p\n7 0.5\n8 0.25\n9 1\n",
        '"id","p"\n"7","0.5"\n"",""\n"8","0.25"\n"9","1"\n',
        'id, "p"\n7, "0.5"\n8 , 0.25\n 9, 1\n',
        "\n,\nid,p\n7,0.5\n \n8,0.25\n,\n9,1\n\n\n",
        "Our predictions\n\nid,p\n7,0.5\n8,0.25\n9,1\n",
        "Our predictions,\nid,p\n7,0.5\n8,0.25\n9,1\n",
        "Lab 3, final\nid,p\n7,0.5\n8,0.25\n9,1\n",
        "sep=;\nid;p\n7;0.5\n8;0.25\n9;1\n",
        "id,p,,\n7,0.5,,\n8,0.25,,\n9,1,,\n",
        "id,p\n7,0.5,\n8,0.25,\n9,1,\n",
        "id,p,\n7,0.5\n8,0.25\n9,1\n",
    ],
)
def test_every_ordinary_form_reads_as_the_same_table(text):
    assert read(text) == (["id", "p"], [["7", "8", "9"], ["0.5", "0.25", "1"]])


@pytest.mark.parametrize(
    ("text", "header", "columns"),
    [
        ("0.5\n0.25\n", None, [["0.5", "0.25"]]),
        ("nan\n0.25\n", None, [["nan", "0.25"]]),
        ('p\n""\n0.25\n', ["p"], [["", "0.25"]]),
        ("0\n0.5\n0.25\n", ["0"], [["0.5", "0.25"]]),
        ("0\nTrue\nFalse\n", ["0"], [["True", "False"]]),
        ("0,5\n0,25\n0,75\n", None, [["0,5", "0,25", "0,75"]]),
        ("price\n12,5\n7,25\n", ["price"], [["12,5", "7,25"]]),
        ("0,1\n1,0\n2,1\n", None, [["0", "1", "2"], ["1", "0", "1"]]),
        ("0,1\n1,0\n1,0\n", None, [["0", "1", "1"], ["1", "0", "0"]]),
        ("cat\ndog\ncat\n", None, [["cat", "dog", "cat"]]),
        ("pet\ndog\ncat\n", ["pet"], [["dog", "cat"]]),
        ("sep=,\npet\ncat\ncat\ncat\ncat\n", ["pet"], [["cat"] * 4]),
        ('"a" "b"\n"1" 0.5 3\n"2" 7 4\n', ["", "a", "b"], [["1", "2"], ["0.5", "7"], ["3", "4"]]),
        ("p\n#DIV/0!\n0.5\n0.25\n", ["p"], [["#DIV/0!", "0.5", "0.25"]]),
    ],
)
def test_the_header_and_decimal_commas_are_told_from_data(text, header, columns):
    assert read(text) == (header, columns)


def test_a_bad_first_row_is_not_taken_for_the_header():
    assert read("city,spend,churn\nOslo,unknown,yes\nRome,2,no\nBern,3,no\n")[0][0] == "city"


def test_a_first_class_that_comes_again_only_much_later_is_not_a_header():
    words = [f"breed{chr(97 + i % 26)}{i % 40}x" for i in range(40)] * 2
    assert read("\n".join(words)) == (None, [words])


def test_a_roster_keeps_its_quoted_commas_and_gaps():
    assert read('name,email,group\n"Lee, Ann",ann@example.edu,\nBo,,otter\n') == (
        ["name", "email", "group"],
        [["Lee, Ann", "Bo"], ["ann@example.edu", ""], ["", "otter"]],
    )


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.text('ab ,;\t"\né', max_size=6).map(lambda text: "x".join(["", *text, "x"])),
        min_size=3,
        max_size=6,
    ),
    st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_is_read_back(cells, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(cells)])
    assert read(file.getvalue()) == (["id", "text"], [[str(i) for i in range(len(cells))], cells])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"id,p\n1,0.5\n\n2,0.5,9\n3,0.5\n4,0.5\n", "2 cells in every row, but line 4"),
        (b"id,name\n1,a\n2,caf\xe9\n", "line 3 is not UTF-8"),
        (b'id,name\n1,a\n2,b\n3,"c\n4,d\n', "row 3 is never closed"),
        (b"id,p\n1,2\n2,3\nTotal,5\n", "Total"),
        (b"id,p\n", "no rows"),
        (b'x"\n""" ","dog"\n"",\n', "no rows"),
        (b"1," * 1_000_000, "first lines are longer"),
        ((b"1," * 3000 + b"\n") * 2, "3,001 columns"),
        (b'p\n1\n"' + b"x\n" * 200_000, "never closed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_table_is_refused_with_its_place(data, cause):
    with pytest.raises(Refusal, match=cause):
        read_table(data)


def test_too_many_cells_are_refused_before_they_are_made():
    with pytest.raises(Refusal) as caught:
        read_table(b"1\n" * 200, max_cells=100)
    assert caught.value.code == "too_large"
