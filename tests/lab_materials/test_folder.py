import json
import subprocess
import sys
import tomllib
from importlib.resources import files

import nbformat
import numpy as np
import pytest

import lab_materials
from lab_materials import LABS, lesson
from lab_materials.draw import Secret


@pytest.fixture(scope="module", params=LABS)
def folder(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("lab") / request.param
    lab_materials.write(request.param, path, seed=0)
    return path


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def cells(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return notebook.cells


def test_the_settings_describe_the_data(folder):
    settings = tomllib.loads((folder / "challenge.toml").read_text())
    arrays = {path.stem: np.load(path) for path in folder.glob("files/*.npy")}
    assert settings["slug"] == folder.name
    assert settings["train_rows"] == len(arrays["X_train"]) == len(arrays["y_train"])
    predictions = [arrays["pred_sample"], *map(np.load, folder.glob("baselines/*"))]
    assert {values.shape for values in predictions} == {(len(arrays["X_test"]),)}


def test_the_handout_names_every_download_and_the_starter_has_every_task(folder):
    handout = (folder / "README.md").read_text()
    assert [path.name for path in folder.glob("files/*") if path.name not in handout] == []
    tasks = [line for line in handout.splitlines() if line.startswith("### Task ")]
    openings = [cell.source.splitlines()[0] for cell in cells(folder / "files/starter.ipynb")]
    assert len(tasks) >= 3
    assert [line for line in openings if line.startswith("### Task ")] == tasks


def test_students_get_no_part_of_the_solution(folder):
    source = (files("lab_materials") / folder.name.replace("-", "_") / "lesson.md").read_text()
    hidden = [b.text for b in lesson.read(source, []) if b.kind in ("answer", "python solution")]
    public = (folder / "README.md").read_text()
    public += "".join(cell.source for cell in cells(folder / "files/starter.ipynb"))
    private = "".join(cell.source for cell in cells(folder / "instructor/solution.ipynb"))
    assert hidden
    assert all(text in private and text not in public for text in hidden)


def test_the_recorded_run_is_of_this_solution(folder):
    """After changing a lesson's code: python -m tests.lab_materials.solutions LAB --record"""
    path = files("lab_materials") / folder.name.replace("-", "_") / "recorded.json"
    recorded = json.loads(path.read_text())
    code = [c.source for c in cells(folder / "instructor/solution.ipynb") if c.cell_type == "code"]
    assert list(recorded) == [lesson.Block("python", text).id for text in code[1:-1]]
    page = (folder / "instructor/solution.html").read_text()
    assert page.count("<img ") >= "".join(code).count("plt.show()")
    assert "{{" not in page


def test_the_solution_passes_the_linter(folder, pytestconfig):
    # A notebook imports where it first needs to, and before it can sort the simulator's import.
    command = [sys.executable, "-m", "ruff", "check", "--ignore", "I001,F811"]
    config = ["--config", pytestconfig.rootpath / "pyproject.toml"]
    done = subprocess.run(
        [*command, *config, folder / "instructor"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_seed_repeats_a_lab_and_no_seed_draws_other_labels(folder, tmp_path):
    lab_materials.write(folder.name, tmp_path / "same", seed=0)
    assert contents(tmp_path / "same") == contents(folder)
    for fresh in "ab":
        lab_materials.write(folder.name, tmp_path / fresh)
    assert len({path.read_bytes() for path in tmp_path.glob("*/y_test.*")}) == 3


def test_no_hidden_stream_follows_from_another():
    draws = [Secret(seed).stream(purpose).random() for seed in (1, 2) for purpose in "ab"]
    assert len({*draws, np.random.default_rng(1).random()}) == 5
    assert "12345" not in repr(Secret(12345))


def test_churn_tests_on_other_customers_in_later_months(tmp_path):
    lab_materials.write("churn", tmp_path, seed=0)
    arrays = {path.stem: np.load(path) for path in tmp_path.glob("files/*.npy")}
    table = np.genfromtxt(tmp_path / "y_test.csv", delimiter=",", names=True)
    assert arrays["X_train"][:, 0].max() < arrays["X_test"][:, 0].min()
    assert not set(arrays["customer_train"]) & set(arrays["customer_test"])
    assert np.array_equal(table["cluster"], arrays["customer_test"])
    # A customer's number of rows would otherwise tell who lapsed.
    assert set(np.unique_counts(table["cluster"]).counts) == {6}


def test_an_unknown_lab_is_refused_with_the_names(tmp_path):
    with pytest.raises(ValueError, match=r"no lab called 'cv'.*cv-lab, practice"):
        lab_materials.write("cv", tmp_path)


def test_a_misspelt_block_is_refused():
    with pytest.raises(ValueError, match="python soluton"):
        lesson.read("```python soluton\nanswer = 42\n```", [])


def test_importing_the_package_loads_no_numpy():
    code = "import sys, lab_materials; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
def test_every_lab_is_made_without_the_extras_or_the_server(tmp_path):
    code = """
import runpy, sys
class Missing:
    def find_spec(name, *_):
        if name in "lightgbm matplotlib pandas nbformat PIL server scoring".split():
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Missing)
for name in sys.argv[1:]:
    sys.argv[1:] = [name, name]
    runpy.run_module("lab_materials", run_name="__main__")
"""
    subprocess.run([sys.executable, "-P", "-c", code, *LABS], cwd=tmp_path, check=True)
    assert {path.parts[-3] for path in tmp_path.glob("*/instructor/solution.html")} == set(LABS)
