"""The docs name everything that users can set or meet, and their commands work as printed."""

import csv
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
import typer

from scoring.metrics import METRICS
from server.challenges.rules import Rules
from server.cli.app import app
from server.settings import Settings
from server.web.http.errors import STATUS
from tests.harness import TOKEN, eventually, gradescope_zip, guess, labels, npy, write_folder

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs/reference.md").read_text()


def blocks(page):
    return re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_every_command_and_option_is_in_the_reference():
    commands = typer.main.get_command(app).commands
    assert len(commands) > 10
    for name, command in commands.items():
        usage = " ".join(re.findall(rf"`labboard {name}\b[^`]*`", REFERENCE))
        assert usage, name
        for option in (o for p in command.params for o in p.opts if o.startswith("--")):
            assert option in usage, (name, option)


def test_every_setting_key_metric_and_error_code_is_in_the_reference():
    settings = [f"LABBOARD_{name.upper()}" for name in Settings.model_fields]
    names = [*settings, *Rules.model_fields, *METRICS, *STATUS]
    assert [name for name in names if f"`{name}`" not in REFERENCE] == []


def test_every_refusal_in_the_source_has_a_status():
    sources = [*ROOT.glob("server/**/*.py"), *ROOT.glob("scoring/**/*.py")]
    codes = {c for s in sources for c in re.findall(r'Refusal\(\s*"(\w+)"', s.read_text())}
    assert len(codes) > 15 and codes <= STATUS.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_source_path_exists(page):
    text = page.read_text()
    links = [page.parent / link for link in re.findall(r"\]\((?!http|#)([^)#]+)", text)]
    paths = [ROOT / path for path in re.findall(r"`((?:server|scoring|tests)/[\w/.]+)`", text)]
    assert [path for path in links + paths if not path.exists()] == []


@pytest.mark.slow
def test_the_instructors_page_works_as_printed(site):
    y, rng = labels(), np.random.default_rng(0)
    rows = (f"{size:.0f},{3 * size + rng.normal(0, 20):.1f}" for size in rng.uniform(30, 200, 200))
    (site.folder / "houses.csv").write_text("\n".join(["size,price", *rows]))
    (site.folder / "y_test.npy").write_bytes(npy(y))
    (site.folder / "roster.csv").write_text("name,group\nAa,1\nBb,1\n")
    handin = (["Aa One"], "2027-01-01 10:00:00", {"pred_otter.npy": npy(guess(y))})
    gradescope_zip(site.folder / "submissions.zip", [handin])
    for _, lines in [*blocks("docs/instructors.md"), blocks("README.md")[1]]:
        site.shell(lines)
    assert "otter" in (site.folder / "board.html").read_text()
    assert "Aa One" in (site.folder / "grades.csv").read_text()
    about = site.start().get("houses", "")
    assert about["deadline"] == "2099-02-09T21:00:00-08:00" and about["takes"] == "values"


@pytest.mark.slow
def test_the_other_competitions_work_as_printed(site):
    [(_, script)] = blocks("docs/competitions.md")
    rules = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/competitions.md").read_text(), re.DOTALL)
    rng = np.random.default_rng(0)
    rows = (f"c{i // 10},{2000 + i % 10},{rng.random():.3f},{rng.random():.3f}" for i in range(50))
    weather = "\n".join(["country,year,warmth,damp", *rows]).encode()
    assert len(rules) == 6
    for number, lines in enumerate(rules):
        files = {"score.py": script.encode()} | ({"y_test.csv": weather} if "id =" in lines else {})
        folder = write_folder(site.folder / str(number), "lab", files=files)
        metric = "" if "metric =" in lines else 'metric = "mae"\n'
        (folder / "challenge.toml").write_text(f'slug = "c{number}"\ntitle = "C"\n{metric}{lines}')
        if "rows =" in lines:
            (folder / "y_test.npy").unlink()
        assert "Created" in site.run("add", folder).stdout
    site.start()
    assert "An order cannot be negative." in site.upload("c1", "otter", labels() - 1).text
    assert site.upload("c1", "otter", labels() + 2).status_code == 201
    site.act("c1", "publications")
    assert eventually(lambda: site.get("c1", "leaderboard")["entries"])[0]["score"] == 2


@pytest.mark.slow
def test_the_course_page_works_as_printed(site):
    write_folder(site.folder / "lab1", "lab1")
    rows = [
        "name,email,team",
        *(f"{n},{n}@example.edu,{n < 'c'}" for n in ("ada", "bo", "cy", "di")),
    ]
    (site.folder / "roster.csv").write_text("\n".join(rows))
    (site.folder / "roster-week3.csv").write_text("\n".join([*rows[:-1], "ed,ed@example.edu,"]))
    for _, lines in blocks("docs/course.md"):
        site.shell(lines)
    merged = list(csv.DictReader((site.folder / "mail-merge.csv").read_text().splitlines()))
    assert [row["name"] for row in merged] == ["ada", "bo", "cy", "ed"]
    site.start()
    assert site.upload("lab1", "otter", guess(labels())).status_code == 401
    assert site.upload("lab1", "otter", guess(labels()), merged[1]["key"]).status_code == 201
    graded = site.admin("GET", "/challenges/lab1/grades.json").json()
    assert [row["name"] for row in graded if row["rank"]] == ["bo"] and len(graded) == 4


def test_the_students_page_works_as_printed(site):
    site.run("add", write_folder(site.folder / "lab", "cv-lab", labels(rows=10_000)))
    site.start()
    key = "none yet"
    for language, text in blocks("docs/students.md"):
        text = text.replace("http://localhost:8000", site.url).replace("YOUR_KEY", key)
        if language == "python":
            text = shlex.join([sys.executable, "-c", text])
        printed = site.shell(text).stdout
        assert '"error"' not in printed
        key = (re.findall(r'"key":"(\w+)"', printed) or [key])[0]
    [group] = site.get("cv-lab", "groups", TOKEN)["groups"]
    assert (group["codename"], group["counted"]["estimate"]) == ("otter", 0.59)
