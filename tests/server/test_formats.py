"""Every format from end to end: through a real server, curl and the commands."""

import gzip
import json
import shutil

import pandas as pd
import pytest
from sklearn.metrics import log_loss

from tests.harness import Site, guess, labels, npy, problem, write_folder
from tests.scoring.read.samples import zip_of

Y = labels(rows=60)
P = guess(Y)
SCORE = pytest.approx(log_loss(Y, P), rel=1e-4)
SOLUTION = pd.DataFrame({"id": [f"row{number}" for number in range(len(Y))], "sick": Y})
SHUFFLED = SOLUTION.assign(sick=P).sample(frac=1, random_state=0)
TEXT = SHUFFLED.to_csv(index=False).encode()
FILES = {
    ".parquet": SHUFFLED.set_index("id").to_parquet(),
    ".csv.gz": gzip.compress(TEXT),
    ".npy.gz": gzip.compress(npy(P)),
    ".zip": zip_of({"work/out.csv": TEXT, "__MACOSX/work/._out.csv": "", "work/lab.ipynb": "{}"}),
}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("formats"), throttle=0) as own:
        yield own.start()
        assert "Traceback" not in own.log


@pytest.fixture(scope="module")
def from_r(rscript, tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    SOLUTION.to_csv(folder / "labels.csv", index=False)
    (folder / "pred.csv").write_bytes(TEXT)
    code = """
    saveRDS(transform(read.csv("labels.csv"), sick = factor(sick)), "y_test.rds")
    pred <- read.csv("pred.csv")
    saveRDS(pred, "pred_frame.rds")
    saveRDS(setNames(pred$sick, pred$id), "pred_named.rds")
    saveRDS(pred$sick[match(read.csv("labels.csv")$id, pred$id)], "pred_bare.rds")
    """
    rscript(code, folder)
    return folder


def create(site, slug, solution):
    """The labels' file gets a name that says nothing of its format."""
    rules = {"slug": slug, "title": "A lab", "metric": "log_loss"}
    reply = site.admin("POST", "/challenges", data=rules, files={"labels": ("a.bin", solution)})
    assert reply.is_success, reply.text


def final_scores(site, slug):
    site.act(slug, "publications")
    return {entry["codename"]: entry["score"] for entry in site.get(slug, "leaderboard")["entries"]}


def test_curl_sends_each_format_and_staff_get_it_back_under_its_ending(running, need):
    need(shutil.which("curl"), "curl")
    create(running, "curl", SOLUTION.to_parquet())
    assert running.admin("GET", "/challenges/curl/materials/y_test.parquet").is_success
    url = f"{running.url}/api/challenges/curl/submissions"
    for number, (ending, data) in enumerate(FILES.items()):
        name = f"pred_otter{number}{ending}"
        (running.folder / name).write_bytes(data)
        receipt = json.loads(running.shell(f"curl -s --noproxy '*' -F file=@{name} {url}").stdout)
        assert receipt["codename"] == f"otter{number}"
        download = running.admin("GET", f"/challenges/curl/uploads/{receipt['id']}/file")
        assert download.content == data
        assert name in download.headers["content-disposition"]
    assert final_scores(running, "curl") == {f"otter{n}": SCORE for n in range(len(FILES))}


def test_the_command_sends_what_r_saved(running, from_r):
    create(running, "in-r", (from_r / "y_test.rds").read_bytes())
    assert running.admin("GET", "/challenges/in-r/materials/y_test.rds").is_success
    names = ["frame", "named", "bare"]
    for name in names:
        running.run("submit", from_r / f"pred_{name}.rds", "--to", f"{running.url}/challenges/in-r")
    assert final_scores(running, "in-r") == dict.fromkeys(names, SCORE)


def test_a_bomb_or_a_damaged_file_is_refused_and_the_next_is_taken(running):
    slug = running.create(Y)
    bomb = gzip.compress(b"0.5\n" * 1_000_000)
    assert problem(running.upload(slug, "a", bomb)) == (413, "too_large")
    assert problem(running.upload(slug, "a", FILES[".parquet"][:-9])) == (422, "unreadable_file")
    assert running.upload(slug, "a", FILES[".npy.gz"]).status_code == 201


def test_a_canvas_export_may_hold_zipped_predictions(running):
    create(running, "canvas", SOLUTION.to_csv(index=False).encode())
    export = {
        "doejane_101_5001_pred_otter.zip": FILES[".zip"],
        "roerich_102_5002_pred_heron.csv-1.gz": FILES[".csv.gz"],
        "roerich_102_5003_test.parquet": SOLUTION[["id"]].to_parquet(),
    }
    report = running.act("canvas", "imports", files={"file": ("export.zip", zip_of(export))})
    assert [line["outcome"] for line in report["rows"]] == ["on time", "on time"]
    assert final_scores(running, "canvas") == {"otter": SCORE, "heron": SCORE}


@pytest.mark.parametrize("solution", ["y_test.parquet", "lab"])
def test_a_zipped_prediction_is_scored_offline_under_the_zips_name(site, solution):
    SOLUTION.to_parquet(site.folder / "y_test.parquet")
    folder = write_folder(
        site.folder / "lab", "lab", files={"y_test.parquet": SOLUTION.to_parquet()}
    )
    (folder / "y_test.npy").unlink(missing_ok=True)
    (site.folder / "pred_otter.zip").write_bytes(FILES[".zip"])
    site.run("score", solution, "pred_otter.zip", "-o", "board.json")
    [entry] = json.loads((site.folder / "board.json").read_text())["entries"]
    assert (entry["codename"], entry["score"]) == ("otter", SCORE)
