"""A challenge that cannot be loaded fails alone, and can be mended or deleted."""

import pytest
from sqlalchemy import update

from server.authoring import installing
from server.course.course import Course
from server.publications import publishing
from server.settings import Settings
from server.store.tables import challenges, materials, new_id
from tests.harness import eventually, guess, labels, problem
from tests.server.term import HOUR, iso, refused

Y = labels()


def damage(course, slug, part):
    challenge = course.current(slug)
    with course.write() as connection:
        row = update(challenges).filter_by(id=challenge.id)
        connection.execute(row.values(revision=new_id()))
        if part == "rules":
            connection.execute(row.values(rules={"slug": slug, "metric": "from a later version"}))
        else:
            labels_file = update(materials).filter_by(challenge_id=challenge.id)
            connection.execute(labels_file.values(data=b"y\nSECRET\n\n1,2", digest="other"))


@pytest.mark.parametrize("part", ["rules", "labels"])
def test_it_holds_up_no_other_and_its_folder_mends_it(term, part, caplog):
    term.add(slug="other", deadline=iso(term.now + HOUR), publish_at_deadline=True)
    term.add(slug="broken", feedback="live", enrolment="open")
    key = term.upload("otter", guess(Y)).key
    before = term.own(key), term.grades()
    damage(term.course, "broken", part)

    refusal = refused(term.own, key)
    assert refusal.code == "internal" and "SECRET" not in refusal.message
    term.wait(2 * HOUR)
    publishing.publish_due(term.course)
    assert term.course.current("other").finished
    assert caplog.text.count("broken cannot be loaded") == 1

    folder = {"slug": "broken", "feedback": "live", "enrolment": "open"}
    assert "--rescore" in refused(term.add, **folder).message
    term.add(rescore=True, **folder)
    assert (term.own(key), term.grades()) == before


def test_it_can_be_deleted(term):
    term.add()
    damage(term.course, "lab", "rules")
    term.do(installing.remove, "lab")
    assert term.course.catalog().broken == {}


def test_the_site_serves_the_others(site):
    site.start()
    for slug in ("broken", "other"):
        site.create(slug=slug)
    course = Course(Settings(data_dir=site.folder / "labboard-data", database_url=None))
    damage(course, "broken", "labels")
    course.close()
    eventually(lambda: site.http.get("/api/challenges/broken").status_code == 500)
    assert problem(site.upload("broken", "otter", guess(Y))) == (500, "internal")
    site.stop()
    site.start()
    assert site.upload("other", "otter", guess(Y)).status_code == 201
    assert [one["slug"] for one in site.http.get("/api/challenges").json()] == ["other"]
    site.http.get(site.run("login-link").stdout.strip())
    assert "cannot be loaded" in site.http.get("/admin").text
