import pytest

from scoring.refusal import Refusal
from server.platforms.handins import open_export
from tests.server.platforms.examples import unpacked, zipped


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
    ],
    ids=["large", "climbing", "absolute"],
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


@pytest.mark.parametrize(("name", "code"), [("a.zip", "unreadable_file"), ("b.zip", "not_found")])
def test_a_damaged_or_missing_zip_is_refused_by_name(tmp_path, name, code):
    unpacked(tmp_path, {"a.zip": "<html>"})
    with pytest.raises(Refusal, match=name) as caught, open_export([tmp_path / name], 1000):
        pass
    assert caught.value.code == code
