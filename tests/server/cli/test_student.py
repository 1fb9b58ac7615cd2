from tests.harness import TOKEN, guess, labels, npy
from tests.postgres import free_port
from tests.server.databases import sqlite_only
from tests.server.web.people import enrol

Y = labels()


@sqlite_only
def test_submit_remembers_the_key_and_shows_the_servers_refusal(server):
    slug = server.create()
    to = ("--to", f"{server.url}/challenges/{slug}/leaderboard?round=1")
    file = server.folder / "pred_süß.npy"

    file.write_bytes(npy(guess(Y)))
    assert "Nothing was stored" in server.run("submit", file, *to, "--dry-run").stdout
    assert "Key: lb" in server.run("submit", file, *to, "--estimate", 0.4).stdout
    file.write_bytes(npy(guess(Y, 2)))
    assert "replaces" in server.run("submit", file, *to).stdout
    plain = server.folder / "pred.npy"
    plain.write_bytes(npy(guess(Y, 3)))
    assert "süß" in server.run("submit", plain, *to).stdout
    file.write_bytes(npy(guess(Y)[:9]))
    assert "Expected 400" in server.run("submit", file, *to, expect=1).stderr

    [group] = server.get(slug, "groups", TOKEN)["groups"]
    assert group["uploads"] == 3
    assert (server.folder / "config/labboard/keys.json").stat().st_mode & 0o077 == 0


def test_a_wrong_address_is_named(site):
    (site.folder / "pred_a.npy").write_bytes(npy(Y))
    assert "challenges/" in site.run("submit", "pred_a.npy", "--to", "cv-lab", expect=1).stderr
    closed = f"http://127.0.0.1:{free_port()}"
    told = site.run("submit", "pred_a.npy", "--to", f"{closed}/challenges/a", expect=1).stderr
    assert f"Cannot use {closed}" in told


@sqlite_only
def test_submit_gets_its_key_again_after_a_lost_reply_and_a_neighbour_does_not(server, site):
    slug = server.create()
    (site.folder / "pred_otter.npy").write_bytes(npy(guess(Y)))
    command = ("submit", site.folder / "pred_otter.npy", "--to", f"{server.url}/challenges/{slug}")
    site.run(*command)
    (site.folder / "config/labboard/keys.json").unlink()  # It is written when the reply comes.
    assert "is claimed" in server.run(*command, expect=1).stderr
    assert "Key: lb" in site.run(*command).stdout


def test_a_personal_key_is_remembered_for_the_whole_site(site):
    keys = enrol(site.start())
    first, second = (site.create(enrolment="roster") for _ in range(2))
    (site.folder / "model.npy").write_bytes(npy(guess(Y)))
    site.run("submit", "model.npy", "--to", f"{site.url}/challenges/{first}", "--key", keys["cy"])
    site.run("submit", "model.npy", "--to", f"{site.url}/challenges/{second}")
    assert len(site.get(second, "submissions", keys["cy"])["submissions"]) == 1
