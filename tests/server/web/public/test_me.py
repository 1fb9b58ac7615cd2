"""The pages of a student whom the course knows."""

import re

import pytest

from server.web.http.auth import KEY_COOKIE, PERSON_COOKIE
from tests.harness import Site, bearer, from_now, guess, labels, problem
from tests.server.web.people import browser_of, enrol, file, words

Y = labels()


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("me"), throttle=0).start() as site:
        yield site, enrol(site)
        assert "Traceback" not in site.log


def test_one_page_has_the_deadline_the_team_and_the_result(course):
    site, keys = course
    slug = site.create(enrolment="roster", deadline=from_now(days=1))
    site.act(slug, "groups/extend", group="ada@example.edu", until="2099-01-01T12:00Z")
    ada = browser_of(site, "ada")
    assert ada.post(f"/challenges/{slug}/submissions", files=file(guess(Y))).status_code == 201
    page = ada.get("/me")
    assert "Ben &lt;b&gt;Okafor" in page.text
    assert "Extended for you" in words(page) and "1 Jan 2099" in words(page)
    assert "Rank 1 of" not in words(page)
    assert "Extended for you" not in words(browser_of(site, "cy").get("/me"))

    site.act(slug, "publications", final=False)
    [entry] = site.get(slug, "leaderboard")["entries"]
    listed = site.http.get("/api/me", headers=bearer(keys["ben"])).json()["challenges"]
    [own] = [one for one in listed if one["slug"] == slug]
    assert own["result"] == {
        "round": 1,
        "final": False,
        "rank": 1,
        "groups": 1,
        "score": entry["score"],
    }
    assert own["group"]["team"]["teammates"] == ["Ada Quill"]
    assert "Rank 1 of 1" in words(ada.get("/me"))


def test_a_new_key_is_shown_once_and_ends_the_old_one(course):
    site, keys = course
    dee = browser_of(site, "dee")
    [new] = set(re.findall(r"lbme\w{32}", dee.post("/me/key").text))
    assert new not in dee.get("/me/key").text
    assert problem(site.http.get("/api/me", headers=bearer(keys["dee"]))) == (403, "wrong_key")
    keys["dee"] = site.http.post("/api/me/key", headers=bearer(new)).json()["key"]
    assert site.http.get("/api/me", headers=bearer(keys["dee"])).json()["name"] == "dee@example.edu"


def test_a_shared_key_sees_no_names_and_a_personal_one_is_not_shown_again(course):
    site, keys = course
    slug = site.create()
    shared = site.upload(slug, "otter", guess(Y)).json()["key"]
    site.act(slug, "people/move", person="cy@example.edu", into="otter")
    site.act(slug, "people/move", person="ada@example.edu", into="otter")
    paste = browser_of(site).post
    page = paste(f"/challenges/{slug}/key", data={"key": shared})
    assert shared in page.text and "Marsh" not in page.text
    page = paste(f"/challenges/{slug}/key", data={"key": keys["ada"]})
    assert keys["ada"] not in page.text and "with Cy Marsh" in words(page)


def test_a_sign_in_never_becomes_the_challenges_key(course):
    site, _ = course
    slug = site.create(enrolment="roster")
    secret = browser_of(site, "cy").cookies[PERSON_COOKIE]
    other = browser_of(site)
    other.post(f"/challenges/{slug}/key", data={"key": secret})
    page = other.post(f"/challenges/{slug}/submissions", files=file(guess(Y)), data={"key": secret})
    assert secret not in page.text and KEY_COOKIE not in other.cookies


def test_a_sign_in_that_has_ended_gives_way_to_the_browsers_key(course):
    site, _ = course
    slug = site.create()
    client = browser_of(site)
    client.post(f"/challenges/{slug}/submissions", files=file(guess(Y), "pred_otter.npy"))
    client.cookies.set(PERSON_COOKIE, "lbin" + "0" * 32, domain="127.0.0.1")
    assert "no longer works" in words(client.get(f"/challenges/{slug}"))
    assert "You upload for otter" in words(client.get(f"/challenges/{slug}"))


def test_shared_pages_name_nobody_and_keep_each_readers_header(course):
    site, _ = course
    slug = site.create(enrolment="roster")
    ada = browser_of(site, "ada")
    stranger = browser_of(site)
    for path in (f"/challenges/{slug}", f"/challenges/{slug}/leaderboard", "/"):
        assert "Sign out" in ada.get(path).text
        page = stranger.get(path).text
        assert "Sign in" in page and "Sign out" not in page and "Ada" not in page
    page = ada.get(f"/challenges/{slug}").text
    assert "Ada Quill" in page and 'name="members"' not in page and "pred_otter" not in page


def test_a_site_with_no_roster_offers_no_sign_in(site):
    slug = site.start().create()
    for path in ("/", f"/challenges/{slug}", f"/challenges/{slug}/group"):
        assert "/login" not in site.http.get(path).text


def test_a_team_forms_renames_itself_and_parts_through_the_api(course):
    site, keys = course
    slug = site.create(enrolment="roster", team_size=2)

    def post(name, path, **fields):
        address = f"/api/challenges/{slug}/{path}"
        return site.http.post(address, data=fields, headers=bearer(keys[name]))

    def team(name):
        return site.get(slug, "submissions", keys[name])["team"]

    post("ada", "team/invitations", email="ben@example.edu")
    post("ben", f"team/invitations/{team('ben')['invitations'][0]['id']}/decline")
    assert team("ada")["invitations"] == []
    post("ada", "team/invitations", email="cy@example.edu")
    post("cy", f"team/invitations/{team('cy')['invitations'][0]['id']}/agree")
    assert team("ada")["teammates"] == ["Cy Marsh"]
    assert problem(post("ada", "team/invitations", email="ben@example.edu"))[0] == 422
    assert post("cy", "codename", codename="newt").json() == {"message": "Your codename is newt."}
    post("cy", "team/leave")
    assert team("ada")["teammates"] == []
    assert site.get(slug, "submissions", keys["ada"])["codename"] == "newt"


def test_a_group_sees_its_held_files_and_a_stranger_is_told_of_lateness(course):
    site, keys = course
    slug = site.create(enrolment="roster")
    site.upload(slug, "otter", guess(Y), keys["cy"])
    site.upload(slug, "otter", guess(Y, 2), note="from anyone")
    page = browser_of(site, "cy").get(f"/challenges/{slug}/group")
    assert "Held files" in page.text and "from anyone" not in page.text
    [held] = site.admin("GET", f"/challenges/{slug}/groups").json()["held"]
    site.act(slug, f"uploads/{held['id']}/exclude")
    assert site.get(slug, "submissions", keys["cy"])["held"][0]["rejected"]

    stranger = browser_of(site)
    assert "also need an extension" not in words(stranger.get(f"/challenges/{slug}/group"))
    site.act(slug, "edit", deadline=from_now(seconds=-1))
    assert "also need an extension" in words(stranger.get(f"/challenges/{slug}/group"))
