"""The commands that end, reopen and copy a challenge, as an instructor types them."""

import os
import pty
import subprocess
import tomllib

import numpy as np

from tests.harness import LABBOARD, from_now, guess, labels, npy, write_folder

Y = labels()


def at_a_terminal(site, answer, *arguments):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = [LABBOARD, *arguments]
    try:
        return subprocess.run(
            command, cwd=site.folder, env=site.env, stdin=terminal, capture_output=True, text=True
        )
    finally:
        os.close(keyboard)
        os.close(terminal)


def handed_in(site):
    folder = site.folder / "in"
    folder.mkdir()
    (folder / "pred_otter.npy").write_bytes(npy(guess(Y)))
    return folder


def test_a_terminal_is_asked_before_uploads_close_and_told_how_to_go_on(site):
    site.run("add", write_folder(site.folder / "lab", "lab"))
    declined = at_a_terminal(site, "", "publish", "lab")
    assert declined.returncode == 1
    assert "uploads close" in declined.stderr and "Nothing was changed" in declined.stderr
    done = at_a_terminal(site, "y", "publish", "lab")
    assert "final board of lab, with 0 groups, on all 400 test rows" in done.stdout
    assert "fresh lab" in done.stdout
    assert "Reopened lab" in site.shell(done.stdout.split("`")[1]).stdout
    round = at_a_terminal(site, "", "publish", "lab", "--interim")
    assert "round 2 of lab, with 0 groups, on 120 public rows" in round.stdout
    assert "The final will rank on the other 280 rows" in round.stdout


def test_next_terms_copy_has_no_dates_and_leaves_last_term_alone(site):
    rules = {"deadline": from_now(days=1), "rounds": [from_now(days=-1)], "join_code": "last term"}
    site.run("add", write_folder(site.folder / "hw1", "hw1", **rules))
    site.run("import", "hw1", handed_in(site))
    site.run("publish", "hw1")
    site.run("publish", "hw1", "--final")

    assert "--as NEW" in site.run("init", "same", "--from", "hw1").stderr
    settings = site.folder / "same/challenge.toml"
    kept = [line for line in settings.read_text().splitlines() if not line.startswith("deadline")]
    settings.write_text("\n".join([*kept, f"deadline = {from_now(days=200)}"]))
    assert "init DIR --from hw1 --as NEW" in site.run("add", "same", expect=1).stderr

    site.run("init", "spring", "--from", "hw1", "--as", "hw1-spring")
    copied = tomllib.loads((site.folder / "spring/challenge.toml").read_text())
    assert copied.keys() == {"slug", "title", "metric", "join_code"}
    assert copied["join_code"] != "last term"
    assert "Created hw1-spring" in site.run("add", "spring").stdout
    assert "with 0 groups, on all 400 test rows" in site.run("publish", "hw1-spring").stdout


def test_after_a_correction_the_folder_still_scores_as_the_server_does(site):
    folder = write_folder(site.folder / "lab", "lab", feedback="live")
    site.run("add", folder)
    assert not (folder / "public_rows.npy").exists()
    files = handed_in(site)
    site.run("import", "lab", files)
    (folder / "y_test.npy").write_bytes(npy(np.append(1 - Y[0], Y[1:])))
    assert "public_rows.npy" in site.run("add", folder, "--rescore").stderr
    site.run("export", "lab", "--full", "-o", "server.csv")
    site.run("score", folder, files, "--full", "-o", "alone.csv")
    assert (site.folder / "server.csv").read_text() == (site.folder / "alone.csv").read_text()
