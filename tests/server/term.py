"""A course in the test's own process, with a clock that the test moves. It needs no server."""

import io
import zipfile
from datetime import UTC, datetime

import pytest

from scoring.refusal import Refusal
from server.authoring import installing
from server.authoring.updates import Confirmed
from server.challenges.folders import Folder
from server.challenges.rules import check
from server.course import actors
from server.course.actors import COMMAND as STAFF
from server.course.course import Course
from server.grading.sheet import grade_sheet
from server.people import accounts
from server.platforms import imports
from server.publications import publishing, reports
from server.settings import Settings
from server.teams import course_roster
from server.uploads.incoming import Incoming
from server.uploads.receipts import Taken
from server.uploads.submit import submit
from server.views import own, public, staff
from tests.harness import labels, npy

START = datetime(2030, 2, 4, 12, tzinfo=UTC).timestamp()
MINUTE = 60
HOUR = 3600
DAY = 24 * HOUR


def iso(at):
    return datetime.fromtimestamp(at, UTC).isoformat()


def with_usage(y, public):
    """The files of a challenge whose public rows are given."""
    rows = (
        f"{label},{'Public' if shown else 'Private'}"
        for label, shown in zip(y, public, strict=True)
    )
    return {"y_test.csv": "\n".join(["target,Usage", *rows]).encode()}


def refused(call, *arguments, **options):
    """The refusal that the call must raise."""
    with pytest.raises(Refusal) as raised:
        call(*arguments, **options)
    return raised.value


def ranks(board):
    return [(entry.rank, entry.codename) for entry in board.entries]


def canvas_zip(file, handins):
    """`handins` are (student's number, late, file name, bytes), in the order of handing in."""
    with zipfile.ZipFile(file, "w") as archive:
        for attachment, (student, late, name, data) in enumerate(handins, 500):
            mark = "_LATE" if late else ""
            archive.writestr(f"student{student}{mark}_{100 + student}_{attachment}_{name}", data)
    return file


class Term:
    """Its methods act on the challenge that was added last, unless `slug` is set to another."""

    def __init__(self, folder, database_url=None, **settings):
        self.now = START
        self.slug = "lab"
        settings = Settings(
            data_dir=folder, database_url=database_url, admin_token=None, **settings
        )
        self.course = Course(settings, create=True, clock=lambda: self.now, sleep=self.wait)

    def close(self):
        self.course.close()

    def wait(self, seconds):
        self.now += seconds

    def do(self, rule, *arguments, actor=STAFF, **options):
        """Call a rule that takes the course, an actor and the challenge's slug."""
        return rule(self.course, actor, self.slug, *arguments, **options)

    def add(self, y=None, files=None, *, rescore=False, publish_now=False, **rules):
        """Create or update a challenge, as `labboard add` does."""
        rules = check({"slug": "lab", "title": "Lab", "metric": "log_loss", **rules})
        files = dict(files or {})
        if "y_test.csv" not in files:
            files["y_test.npy"] = npy(labels() if y is None else y)
        self.slug = rules.slug
        confirmed = Confirmed(rescore, publish_now)
        return installing.add(self.course, STAFF, Folder(rules, files), confirmed)

    def edit(self, files=None, *, rescore=False, publish_now=False, **rules):
        return self.do(installing.edit, rules, files or {}, Confirmed(rescore, publish_now))

    def upload(self, codename, values, key=None, *, at=None, address="10.0.0.1", **fields):
        """The receipt, or the refusal. Unless `at` is given, a second passes first."""
        if at is None:
            self.wait(1)
        data = values if isinstance(values, bytes) else npy(values)
        incoming = Incoming(data, f"pred_{codename}.npy", at or self.now, **fields)
        sender = actors.visitor(key, address)
        try:
            outcome = submit(self.course, sender, self.challenge, incoming)
        except Refusal as refusal:
            return refusal
        return outcome.refusal() if isinstance(outcome, Taken) else outcome

    def roster(self, *rows, header="name,email,team", **options):
        """Send the course's roster. Each row is a line of CSV."""
        return course_roster.send(
            self.course, STAFF, "\n".join([header, *rows]).encode(), **options
        )

    def enrol(self, **teams):
        """Enrol students by name, each in a team or in "", and return their new keys by name."""
        self.roster(*(f"{name},{name}@example.edu,{team}" for name, team in teams.items()))
        rows = accounts.issue_keys(self.course, STAFF)
        return {row["name"]: row["key"] for row in rows if row["key"]}

    def import_file(self, file, name="export.zip"):
        """`file` is bytes, or the stream that an export was written to."""
        data = file if isinstance(file, bytes) else file.getvalue()
        return self.do(imports.from_stream, io.BytesIO(data), name)

    def publish(self, *, final=None, number=None):
        return self.do(publishing.publish, final=final, number=number)

    def reopen(self):
        return self.do(publishing.reopen, reuse_rows=True)

    def preview(self, *, final=None):
        return self.do(publishing.preview, final=final)

    def board(self, number=None):
        return public.board(self.course, self.slug, number)

    def own(self, key):
        return self.do(own.own_group, actor=actors.visitor(key))

    def report(self, key):
        return self.do(reports.report, actor=actors.visitor(key))

    def about(self):
        return public.about(self.challenge, "", self.now)

    def audit_log(self):
        return staff.audit_log(self.course, STAFF)

    def overview(self):
        return self.do(staff.overview)

    def grades(self, number=None):
        return self.do(grade_sheet, number)

    @property
    def challenge(self):
        return self.course.current(self.slug)
