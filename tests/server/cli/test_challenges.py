import numpy as np
import pytest

from tests.harness import TOKEN, guess, labels, npy, write_folder
from tests.server.databases import sqlite_only

Y = labels()


def test_a_blank_folder_becomes_a_challenge_once_it_has_labels(site):
    printed = site.run("init", "Week 3").stdout
    assert "y_test.npy, y_test.csv" in site.run("add", "Week 3", expect=1).stderr
    assert not (site.folder / "labboard-data").exists()
    (site.folder / "Week 3/y_test.npy").write_bytes(npy(Y))
    added = site.shell(printed.splitlines()[-1])
    assert "Created week-3" in added.stdout and "labboard.sqlite" in added.stderr
    assert "not empty" in site.run("init", "Week 3", expect=1).stderr


@sqlite_only
def test_an_installed_challenge_goes_back_to_a_folder_and_is_updated(any_site):
    site = any_site
    files = {"files/deep/é.txt": b"x", "README.md": b"Hi", "files/.DS_Store": b""}
    rules = {"timezone": "Europe/Berlin", "deadline": "2099-07-01T21:00:00"}
    site.run("add", write_folder(site.folder / "a", "lab", files=files, **rules))
    site.run("init", "b", "--from", "lab")
    copy = site.folder / "b"
    assert (copy / "y_test.npy").read_bytes() == npy(Y)
    assert [path.name for path in (copy / "files").rglob("*")] == ["deep", "é.txt"]
    settings = (copy / "challenge.toml").read_text()
    assert "\ndeadline = 2099-07-01T21:00:00\n" in settings

    site.start().upload("lab", "otter", guess(Y))
    (copy / "challenge.toml").write_text(settings.replace('"log_loss"', '"brier"'))
    assert "--rescore" in site.run("add", "b", expect=1).stderr
    assert "Rescored 1 upload." in site.run("add", "b", "--rescore").stdout
    assert site.get("lab", "groups", TOKEN)["groups"][0]["counted"]["score"] < 0.2


@pytest.mark.parametrize(
    ("folder", "said"),
    [
        ({"files": {"files/answers.npy": npy(Y.astype(float))}}, "files/answers.npy holds the"),
        ({"files": {"baselines/Short.npy": npy(guess(Y)[:9])}}, "baselines/Short.npy: "),
        ({"y": np.array([0, 1, np.nan])}, "y_test.npy"),
        ({"metric": "logloss"}, "challenge.toml: metric: "),
    ],
)
def test_add_names_the_file_that_is_wrong(site, folder, said):
    write_folder(site.folder / "lab", "lab", **folder)
    assert said in site.run("add", "lab", expect=1).stderr


def test_a_table_becomes_a_challenge_whose_sample_is_accepted(site):
    rng = np.random.default_rng(0)
    rows = (f"{x:.3f};{'yes' if x + rng.normal() > 0 else 'no'}" for x in rng.normal(size=300))
    (site.folder / "table.csv").write_text("\n".join(["size;sick", *rows]).replace(".", ","))
    made = site.run("init", "flu", "--data", "table.csv", "--target", "sick", "--metric", "f1")
    assert "positive class is 'yes'" in made.stderr
    site.run("add", "flu")
    site.start().run("submit", "flu/files/pred_sample.csv", "--to", f"{site.url}/challenges/flu")
    site.run("publish", "flu")
    board = site.get("flu", "leaderboard")
    assert len(board["entries"]) == 1 and board["baselines"][0]["score"] > 0.6


def test_only_serve_add_and_restore_create_a_database(site):
    for command in (
        ["publish", "lab"],
        ["login-link"],
        ["backup", "b"],
        ["init", "x", "--from", "a"],
    ):
        assert "no Labboard database" in site.run(*command, expect=1).stderr
    assert list(site.folder.iterdir()) == []


def test_a_folder_with_the_starter_script_scores_the_labels_that_init_describes(site):
    said = site.run("init", "lab", "--metric", "score.py").stderr
    (site.folder / "lab/y_test.csv").write_text(indented(said))
    (site.folder / "pred_otter.csv").write_text("id,price\n3,141\n2,85\n1,215.5\n")
    printed = site.run("score", "lab", "pred_otter.csv").stdout
    assert "2.0000" in printed and "mean absolute error" in printed and "lower is" in printed


@pytest.mark.parametrize(
    ("example", "predictions", "scores"),
    [
        ("map-at-k", ["7 12 31", "9 4", ""], ["0.50000"]),
        ("exact-match", ["Baltic sea", "In 1905.", "Curie"], ["0.66667", "0.88889"]),
        ("edit-distance", ["the tide is out", "yes at noon", "bring a goat!"], ["1.0000"]),
        ("label-sets", ["dog cat", "bird", "bird dog"], ["0.75000"]),
    ],
)
def test_an_example_scores_the_labels_that_init_describes(site, example, predictions, scores):
    labels = indented(site.run("init", "lab", "--example", example).stderr)
    (site.folder / "lab/y_test.csv").write_text(labels)
    rows = [f"{n},{text}" for n, text in enumerate(predictions, 1)]
    (site.folder / "pred_otter.csv").write_text("\n".join([labels.split()[0], *rows]))
    row = site.run("score", "lab", "pred_otter.csv").stdout.splitlines()[1]
    assert [score for score in scores if score not in row] == []


def indented(text):
    return "".join(line[2:] for line in text.splitlines(True) if line.startswith("  "))
