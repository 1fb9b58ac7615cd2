from server.views import downloads
from tests.harness import guess, labels
from tests.server.databases import sqlite_only
from tests.server.term import HOUR, iso, refused


@sqlite_only
def test_before_it_opens_nothing_goes_in_or_out(term):
    files = {"files/data.txt": b"early", "README.md": b"The secret task"}
    term.add(files=files, opens=iso(term.now + HOUR))
    challenge = term.challenge

    def download():
        return downloads.public_file(term.course, challenge, "data.txt", "")

    assert term.upload("otter", guess(labels())).code == "not_open"
    assert refused(download).code == "not_open"
    assert refused(downloads.shared_zip, term.course, challenge).code == "not_open"
    assert downloads.handout(challenge, "", term.now) == ""

    term.wait(HOUR)
    assert term.upload("otter", guess(labels())).new
    assert download() == b"early"
    assert downloads.handout(challenge, "", term.now) == "The secret task"
