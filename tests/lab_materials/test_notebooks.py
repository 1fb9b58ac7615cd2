"""The notebooks as a server hands them out, run in a real kernel."""

import pickle
import re
from types import SimpleNamespace

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

import lab_materials
from tests.harness import Site
from tests.lab_materials import claims

pytestmark = pytest.mark.slow

KEEP_VARIABLES = """
import pickle
plain = (int, float, list, tuple, dict, np.ndarray)
kept = {k: v for k, v in globals().items() if isinstance(v, plain) and k[0] != "_" and k != "Out"}
Path("variables.pickle").write_bytes(pickle.dumps(kept))
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("course"), throttle=0) as site:
        yield site.start()


def install(course, name, slug):
    folder = course.folder / slug
    lab_materials.write(name, folder, seed=0)
    settings = folder / "challenge.toml"
    settings.write_text(settings.read_text().replace(f'slug = "{name}"', f'slug = "{slug}"'))
    course.run("add", folder)
    return folder


def notebook_in(reply):
    assert reply.status_code == 200, reply.text
    return nbformat.reads(reply.text, as_version=4)


def fill_in(notebook, **values):
    """Edit the lines that set these variables, as a student would."""
    for name, value in values.items():
        (cell,) = [c for c in notebook.cells if re.search(rf"^{name} = ", c.source, re.M)]
        cell.source = re.sub(rf"(?m)^{name} = .*", f"{name} = {value!r}", cell.source)


def run_all(notebook, folder):
    """Everything that the cells printed."""
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if "Warning" in output.get("text", "")] == []
    return "".join(output.get("text", "") for output in outputs)


def final_board(course, slug):
    assert course.admin("POST", f"/challenges/{slug}/publications?final=true").is_success
    return course.get(slug, "leaderboard")["entries"]


@pytest.mark.parametrize("name", lab_materials.LABS)
def test_the_starter_uploads_nothing_and_the_solution_shows_every_effect(course, name, tmp_path):
    folder = install(course, name, name)
    key = course.run("invite", name, "--count", 1).stdout.strip() if name == "churn" else ""

    starter = notebook_in(course.http.get(f"/challenges/{name}/files/starter.ipynb"))
    fill_in(starter, CODENAME="too soon", KEY=key)
    assert "Nothing was uploaded" in run_all(starter, tmp_path)

    path = f"/challenges/{name}/materials/instructor/solution.ipynb"
    assert course.http.get(f"/api{path}").status_code == 401
    assert course.http.get(f"/challenges/{name}/files/solution.ipynb").status_code == 404
    solution = notebook_in(course.admin("GET", path))
    fill_in(solution, CODENAME="worked solution", KEY=key, SUBMIT=True)
    if name == "cv-lab":
        fill_in(solution, EFFORT=0.4)
    solution.cells.append(nbformat.v4.new_code_cell(KEEP_VARIABLES))
    run_all(solution, tmp_path)

    run = SimpleNamespace(**pickle.loads((tmp_path / "variables.pickle").read_bytes()))
    checked = list(claims.CHALLENGES[name](run, folder))
    if name == "cv-lab":
        checked += claims.simulator(run)
    assert [claim for claim in checked if not claim.holds] == []

    (entry,) = final_board(course, name)
    assert entry["codename"] == "worked solution"
    assert entry["estimate"] == pytest.approx(run.estimate, rel=1e-4)


def test_the_submit_cell_keeps_the_key_and_explains_a_refusal(course, tmp_path):
    install(course, "practice", "again")
    starter = notebook_in(course.http.get("/challenges/again/files/starter.ipynb"))
    fill_in(starter, CODENAME="süße Otter #1", MEMBERS="A & B", SUBMIT=True)
    key = re.search(r"Your group's key: (\S+)", run_all(starter, tmp_path))[1]

    # A new kernel, so the key can only come from the file.
    starter.cells.insert(-1, nbformat.v4.new_code_cell("predictions = predictions * 0.9"))
    starter.cells.append(nbformat.v4.new_code_cell("submit(predictions[:100], None)"))
    with pytest.raises(CellExecutionError) as refusal:
        run_all(starter, tmp_path)
    assert re.match(r"The upload was refused\..*100", refusal.value.evalue)
    assert len(course.get("again", "submissions", key)["submissions"]) == 2

    (tmp_path / "labboard-keys.json").unlink()
    starter.cells[-3].source = "predictions = predictions * 0.8"
    with pytest.raises(CellExecutionError) as refusal:
        run_all(starter, tmp_path)
    assert "the key is KEY" in refusal.value.evalue
    assert [entry["codename"] for entry in final_board(course, "again")] == ["süße Otter #1"]
