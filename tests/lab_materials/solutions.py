"""Run the labs' solutions at full size on secret seeds, and check what the labs claim.

python -m tests.lab_materials.solutions [LAB...] runs each once, with the CPU time of each part.

--record    also keep the outputs for solution.html
--seeds 20  run on many seeds, with the range of each figure
"""

import argparse
import base64
import contextlib
import io
import json
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

import lab_materials
from lab_materials.lesson import Block
from tests.lab_materials import claims

SIMULATOR_PARTS = tuple(f"Part {number}" for number in range(1, 6))


def run_solution(folder, skip=()):
    """Run the notebook's cells in this process: its variables, outputs and seconds by part."""
    cells = json.loads((folder / "instructor/solution.ipynb").read_text("utf-8"))["cells"]
    variables = {}
    outputs = {}
    seconds = Counter()
    part = "Getting started"
    for cell in cells:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            part = source.splitlines()[0][3:] if source.startswith("## ") else part
        elif not part.startswith(skip):
            # The folder lies where its address says, so the first cell downloads it as a file.
            code = source.replace("{{site}}", folder.parents[1].as_uri())
            start = time.process_time()
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(code.replace("{{slug}}", folder.name), variables)
            plots = [_png(plt.figure(number)) for number in plt.get_fignums()]
            plt.close("all")
            seconds[part] += time.process_time() - start
            outputs[Block("python", source).id] = {"text": printed.getvalue(), "plots": plots}
    # The first and last cells download and submit, and the page leaves them out.
    return SimpleNamespace(**variables), dict(list(outputs.items())[1:-1]), seconds


def _png(figure):
    full = io.BytesIO()
    small = io.BytesIO()
    figure.savefig(full, dpi=90, bbox_inches="tight")
    image = Image.open(full).convert("RGB").quantize(48, Image.Quantize.FASTOCTREE)
    image.save(small, "png", optimize=True)
    return base64.b64encode(small.getvalue()).decode()


def measure(name, seeds, record):
    """Print each figure over the seeds, and say whether every claim held on every one."""
    found = defaultdict(list)
    for repeat in range(seeds):
        with tempfile.TemporaryDirectory() as work, contextlib.chdir(work):
            folder = Path(work, "challenges", name)
            lab_materials.write(name, folder)
            skip = SIMULATOR_PARTS if name == "cv-lab" and seeds > 1 else ()
            sys.path.append(str(folder / "files"))
            run, outputs, seconds = run_solution(folder, skip)
            sys.path.pop()
            checked = list(claims.simulator(run)) if name == "cv-lab" and not skip else []
            for claim in [*checked, *claims.CHALLENGES[name](run, folder)]:
                found[claim.figure].append(claim)
        print(f"{name}: seed {repeat + 1} of {seeds}", end="\r", file=sys.stderr)

    print(f"\n{name}: {sum(seconds.values()):.0f} s of CPU for one run")
    for part, spent in seconds.items():
        if spent >= 0.5:
            print(f"  {spent:5.0f} s  {part}")
    print(f"  {'held':>5} {'lowest':>8} {'median':>8} {'highest':>8}")
    for figure, results in found.items():
        values = np.percentile([claim.value for claim in results], [0, 50, 100])
        held = f"{sum(claim.holds for claim in results)}/{seeds}"
        print(f"  {held:>5}", *(f"{value:8.3f}" for value in values), figure, flush=True)
    if record:
        path = Path(lab_materials.__file__).parent / name.replace("-", "_") / "recorded.json"
        path.write_text(json.dumps(outputs, indent=1) + "\n", "utf-8")
    return all(claim.holds for results in found.values() for claim in results)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("labs", nargs="*", default=list(lab_materials.LABS), metavar="LAB")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--seeds", type=int, default=1)
    mode.add_argument("--record", action="store_true")
    arguments = parser.parse_args()

    plt.switch_backend("agg")
    plt.show = lambda: None  # The figures are collected after each cell instead.
    with threadpool_limits(1):
        held = [measure(name, arguments.seeds, arguments.record) for name in arguments.labs]
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
