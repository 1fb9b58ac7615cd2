"""The console's pages on people, and on files that wait."""

import re

import pytest

from server.views.paging import SIZE
from tests.harness import gradescope_zip, guess, labels, npy, problem
from tests.server.web.people import ROSTER, browser_of, enrol, words

Y = labels()


@pytest.fixture
def ida(site):
    enrol(site.start())
    return browser_of(site, "ida")


def listed(page):
    return re.findall(r'person=\w+"><bdi>([^<]*)', page.text)


def test_people_are_found_by_any_of_their_handles(ida):
    found = {
        "quill ada": ["Ada Quill"],
        "DEE@": ["dee@example.edu"],
        "70003": ["Cy Marsh"],
        "team red": ["Ada Quill", "Ben &lt;b&gt;Okafor"],
        "nobody": [],
    }
    assert {q: listed(ida.get("/admin/people", params={"q": q})) for q in found} == found


def test_long_lists_come_in_pages_and_are_searched_as_a_whole(site, ida):
    rows = "".join(f"Pupil {n:03},p{n}@example.edu,T{n}\n" for n in range(SIZE + 5))
    site.admin("POST", "/roster", files={"file": ("r.csv", f"name,email,team\n{rows}")})
    last = f"Pupil {SIZE + 4}"
    assert len(listed(ida.get("/admin/people"))) == SIZE
    assert listed(ida.get("/admin/people?q=pupil&page=2"))[-1] == last
    groups = f"/admin/challenges/{site.create(enrolment='roster')}/groups"
    assert "Page 1 of 2" in ida.get(groups).text
    page = ida.get(groups, params={"q": f"p{SIZE + 4}@"})
    assert "1 group found" in page.text and last in page.text


def test_a_preview_changes_nothing_until_it_is_confirmed(site, ida):
    newer = ROSTER.replace(b"Cy Marsh,cy@example.edu,70003", b"Eve Lund,eve@example.edu,70005")
    preview = ida.post("/admin/roster/preview", files={"file": ("roster.csv", newer)})
    assert words(preview).index("Cy Marsh Missing") < words(preview).index("Eve Lund Added")
    assert "Eve Lund" not in listed(ida.get("/admin/people"))
    fields = {"roster": re.search(r'name="roster" value="(.*?)"', preview.text)[1]}
    page = ida.post("/admin/roster/confirm", data=fields | {"drop_missing": True})
    assert "1 added, 1 dropped" in page.text
    assert listed(page)[-2:] == ["Eve Lund", "Cy Marsh"]
    assert "Ida ida@example.edu" in ida.get("/admin/audit").text
    assert ida.post("/admin/roster/confirm", data={"roster": "x"}).status_code == 422


def test_deleting_a_person_names_what_goes_and_needs_a_confirmation(site, ida):
    slug = site.create(enrolment="roster")
    key = site.act(slug, "groups/reset-key", group="70003")["rows"][0]["key"]
    site.upload(slug, "otter", guess(Y), key)
    cy = {"person": "cy@example.edu"}
    page = ida.get("/admin/people/confirm-deletion", params=cy)
    assert "their group, otter, with 1 upload" in words(page)
    assert problem(site.admin("POST", "/people/delete", data=cy)) == (422, "bad_request")
    assert "Cy Marsh" not in listed(ida.post("/admin/people/delete", data=cy | {"confirm": True}))


def test_an_imports_problems_come_first_and_stay_on_the_overview(site, ida, tmp_path):
    slug = site.create()
    handins = [
        (["ada"], "2027-01-01 10:00:00", {"pred_otter.npy": npy(guess(Y))}),
        (["cy"], "2027-01-01 11:00:00", {"pred_short.npy": npy(Y[:9])}),
    ]
    export = gradescope_zip(tmp_path / "export.zip", handins).read_bytes()
    result = ida.post(f"/admin/challenges/{slug}/imports", files={"file": ("export.zip", export)})
    assert result.text.index("pred_short.npy") < result.text.index("pred_otter.npy")
    overview = words(ida.get(f"/admin/challenges/{slug}"))
    assert "Bad file" in overview and "Expected 400" in overview and "None. When" not in overview


def test_a_ta_places_a_file_that_came_with_no_key(site, ida):
    slug = site.create(enrolment="roster")
    site.upload(slug, "lost", guess(Y), members="Cy")
    tam = browser_of(site, "tam")
    overview = tam.get(f"/admin/challenges/{slug}")
    assert '<option value="cy@example.edu">Cy Marsh' in overview.text
    assert "None. When" not in overview.text
    place = re.search(r'action="(\S+/place)"', overview.text)[1]
    assert "Placed a waiting file" in tam.post(place, data={"group": "cy@example.edu"}).text
    seen = site.admin("GET", f"/challenges/{slug}/group?group=70003").json()
    assert seen["group"]["counted"]["filename"] == "pred_lost.npy"
