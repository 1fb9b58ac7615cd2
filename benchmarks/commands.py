"""What instructors wait for: whole commands, and publishing."""

import statistics
import subprocess
import sys
import tempfile
from itertools import count, cycle

from benchmarks import rig
from benchmarks.product import Site, npy
from benchmarks.rig import GROUPS, report, seconds, timed

# This is the script that `labboard score` replaces.
LOOP = """
import pathlib, numpy as np
from sklearn.metrics import log_loss
y = np.load("y.npy")
scores = [(log_loss(y, np.load(file)), file.stem) for file in pathlib.Path("in").iterdir()]
for score, name in sorted(scores):
    print(name, score)
"""


def offline(_database):
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        y = rig.draw_labels()
        (site.folder / "y.npy").write_bytes(npy(y))
        rig.write_predictions(site.folder / "in", y)

        def loop():
            subprocess.run(
                [sys.executable, "-c", LOOP], cwd=folder, check=True, capture_output=True
            )

        for output in ((), ("-o", "board.html")):
            command = ("score", "y.npy", "in", *output)
            pairs = [(seconds(lambda c=command: site.run(*c)), seconds(loop)) for _ in range(5)]
            ours, theirs = map(statistics.median, zip(*pairs, strict=True))
            what = f"`labboard {' '.join(command)}` (floor: the scikit-learn loop)"
            report(what, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f} times as fast")
        timed("`labboard --help`", lambda: site.run("--help"))


def publishing(database):
    y = rig.draw_labels()
    with rig.serving(database()) as site:
        soft = rig.write_predictions(site.folder / "soft", y)
        hard = rig.write_predictions(site.folder / "hard", y, hard=True)
        for metric in ("log_loss", "r2", "f1_macro", "roc_auc"):
            slug = site.create(y, metric=metric)
            site.run("import", slug, hard if metric == "f1_macro" else soft)
            timed(f"Publish, `{metric}`", lambda slug=slug: site.act(slug, "publications"))


def instructor(database):
    y = rig.draw_labels()
    number = count()
    with rig.serving(database()) as site:
        files = rig.write_predictions(site.folder / "in", y)
        site.run("add", _write_challenge(site.folder / "a", y))
        _write_challenge(site.folder / "b", 1 - y)
        timed(
            f"`labboard import`, {GROUPS} files", lambda: site.run("import", "lab", files), runs=1
        )
        timed("`labboard publish`", lambda: site.run("publish", "lab"))
        folders = cycle("ba")
        timed("`labboard add --rescore`", lambda: site.run("add", next(folders), "--rescore"))
        timed("`labboard export -o board.html`", lambda: site.run("export", "lab", "-o", "b.html"))
        timed("`labboard backup`", lambda: site.run("backup", f"backup{next(number)}"))
        starts = []
        for _ in range(5):
            site.stop()
            starts.append(seconds(site.start))
        report("Start to first 200", f"{statistics.median(starts):.2f} s")


def _write_challenge(folder, y):
    folder.mkdir()
    (folder / "challenge.toml").write_text('slug = "lab"\ntitle = "Lab"\nmetric = "log_loss"\n')
    (folder / "y_test.npy").write_bytes(npy(y))
    return folder
