import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.refusal import Refusal
from scoring.wording import fold
from server.groups.codenames import clean, from_filename


@pytest.mark.parametrize(
    "filename",
    [
        "pred_otter.npy",
        "pred_otter.csv",
        "pred_otter.parquet",
        "pred_otter.snappy.parquet",
        "pred_otter.parquet.gzip",
        "pred_otter.RDS",
        "pred_otter.csv.gz",
        "pred_otter.csv (1).gz",
        "pred_otter.npy.gz",
        "pred_otter.tsv.gz",
        "pred_otter.zip",
        "pred_otter.csv.zip",
        "pred_otter (2).npy",
        "pred_otter(2).npy",
        "pred_otter - Copy (2).npy",
        "pred_otter.npy.npy",
        "pred_otter.npy (1).npy",
        "pred_{otter}.npy",
        "pred_ otter .npy",
        r"C:\Users\ann\pred_x\pred_otter.npy",
        "/home/ann/pred_otter.npy",
    ],
)
def test_ordinary_slips_in_a_file_name_give_the_same_codename(filename):
    assert from_filename(filename) == "otter"


def test_case_is_kept_for_showing_and_ignored_for_identity():
    assert from_filename("PRED_Otter.NPY") == "Otter"
    assert fold("Otter") == fold("otter") == fold("ＯＴＴＥＲ")
    assert fold("Straße") == fold("STRASSE")
    assert fold("sea  otter") == fold("sea\xa0otter") != fold("seaotter")


@pytest.mark.parametrize(
    "name",
    [
        *("sea otter", "Zoë", "水獭", "수달", "team-1", "v1.2", "x" * 64, "=1+1", "<b>x", "a|b"),
        *("🦦", "❤\ufe0f", "1\ufe0f\u20e3", "👩🏽\u200d🔬", "🏳\ufe0f\u200d🌈", "🇳🇿"),
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "می\u200cروم",
        "ශ්\u200dරී",
    ],
)
def test_names_in_any_script_are_kept_whether_composed_or_not(name):
    assert from_filename(f"pred_{name}.npy") == name
    assert from_filename(unicodedata.normalize("NFD", f"pred_{name}.npy")) == name


@pytest.mark.parametrize(
    "name",
    [
        *("", " ", "x" * 65, "a\nb", "a\x00", "\x1b[31m", "a\ud800", "\u0301"),
        *("ot\u200bter", "ot\u200dter", "otter\ufe0f", "\u202eotter", "\u3164", "a\U000e0067"),
        "otter" + " " * 2000 + "x",
    ],
)
def test_empty_long_and_invisible_names_are_refused_in_printable_words(name):
    with pytest.raises(Refusal) as caught:
        clean(name)
    assert caught.value.code == "bad_filename"
    assert caught.value.message.isprintable()


@pytest.mark.parametrize("name", ["{codename}", "codename", "<codename>", "YOUR_CODENAME"])
def test_the_placeholder_is_refused_with_its_usual_cause(name):
    with pytest.raises(Refusal, match="missing f"):
        from_filename(f"pred_{name}.npy")


@pytest.mark.parametrize("filename", ["pred.npy", "pred_.npy", "otter.npy", "pred_otter.npz", ""])
def test_a_name_without_a_codename_points_to_the_codename_field(filename):
    with pytest.raises(Refusal, match="`codename` field") as caught:
        from_filename(filename)
    assert caught.value.code == "bad_filename"


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters() | st.sampled_from("{} \u200d\ufe0f🦦"), max_size=8))
def test_cleaning_twice_changes_nothing(text):
    try:
        name = clean(text)
    except Refusal:
        return
    assert clean(name) == name
    assert fold(fold(name)) == fold(name) != ""
