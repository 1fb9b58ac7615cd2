"""Put a lab's texts and a fresh draw of its data into a challenge folder."""

import json
import secrets
import tomllib
from importlib import import_module
from importlib.resources import files
from pathlib import Path

import numpy as np

# threadpoolctl comes with scikit-learn.
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from lab_materials import lesson
from lab_materials.draw import Draw, Secret
from lab_materials.solution_page import solution_page


def write_lab(name: str, folder: Path, seed: int | None) -> None:
    package = f"lab_materials.{name.replace('-', '_')}"
    source = files(package)
    data = import_module(f"{package}.data")
    # On data this small, threads only wait for each other, and for long on a busy server.
    with threadpool_limits(1):
        draw: Draw = data.draw(Secret(secrets.randbits(128) if seed is None else seed))

    for part in ("files", "baselines", "instructor"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    _write_data(draw, folder)

    settings = (source / "challenge.toml").read_text("utf-8")
    downloads = [f"{array}.npy" for array in draw.downloads]
    texts = {"challenge.toml": settings}
    if (source / "simulator.py").is_file():
        downloads.append("simulator.py")
        texts["files/simulator.py"] = (source / "simulator.py").read_text("utf-8")

    title = tomllib.loads(settings)["title"]
    blocks = lesson.read((source / "lesson.md").read_text("utf-8"), downloads)
    texts["README.md"] = lesson.handout(blocks)
    texts["files/starter.ipynb"] = lesson.notebook(title, lesson.starter(blocks))
    texts["instructor/solution.ipynb"] = lesson.notebook(title, lesson.solution(blocks))
    if (source / "recorded.json").is_file():
        recorded = json.loads((source / "recorded.json").read_text("utf-8"))
        texts["instructor/solution.html"] = solution_page(title, lesson.solution(blocks), recorded)
    for path, text in texts.items():
        (folder / path).write_text(text, "utf-8", newline="\n")


def _write_data(draw: Draw, folder: Path) -> None:
    for name, array in draw.downloads.items():
        np.save(folder / "files" / f"{name}.npy", array)
    for name, array in draw.baselines.items():
        np.save(folder / "baselines" / f"{name}.npy", array)
    if draw.clusters is None:
        np.save(folder / "y_test.npy", draw.y_test)
    else:
        table = np.column_stack([draw.y_test, draw.clusters])
        np.savetxt(folder / "y_test.csv", table, "%d", ",", header="target,cluster", comments="")
