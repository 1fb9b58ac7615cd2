"""The console's pages on people: the roster, one person, and the staff."""

import base64
from typing import Annotated, Any

from fastapi import Form, Request, Response, UploadFile
from pydantic import Base64Bytes

from scoring.refusal import Refusal
from server.people import rosters
from server.teams import course_roster
from server.views import people
from server.web.admin import actions, frame, routing
from server.web.admin.people_actions import PEOPLE, Flag
from server.web.admin.routing import PageNumber
from server.web.http import context
from server.web.http.auth import Instructor, Staff

router = routing.instructor_router("/admin")
# A preview lists what needs a look before what is routine.
_ORDER = ("skipped", "dropped", "missing", "moved", "changed", "added")


@router.get("/people")
def everyone(request: Request, actor: Staff, q: str = "", page: PageNumber = 1) -> Response:
    listing = people.students(context.course(request), actor, q, page)
    return frame.page(request, "people/list", listing=listing, query=q)


@router.get("/person")
def one_person(request: Request, actor: Staff, person: str) -> Response:
    who, seats = people.one_person(context.course(request), actor, person)
    return frame.page(request, "people/person", who=who, seats=seats)


@router.get("/people/confirm-deletion")
def confirm_deletion(request: Request, actor: Instructor, person: str) -> Response:
    who, seats = people.one_person(context.course(request), actor, person)
    return frame.page(request, "people/deletion", who=who, seats=seats)


@router.get("/staff")
def staff(request: Request, actor: Instructor) -> Response:
    return frame.page(request, "people/staff", staff=people.staff(context.course(request), actor))


@router.post("/roster/preview")
def preview_a_roster(
    request: Request,
    actor: Instructor,
    file: UploadFile | None = None,
    roster: Annotated[Base64Bytes | None, Form()] = None,
    drop_missing: Flag = False,
) -> Response:
    """The page carries the file in `roster`, so that nobody chooses it twice."""
    data = file.file.read(rosters.MAX_BYTES + 1) if file else roster
    if data is None:
        raise Refusal("bad_request", "Choose the roster's file.")
    report = course_roster.send(
        context.course(request), actor, data, drop_missing=drop_missing, dry_run=True
    )
    return frame.page(
        request,
        "people/roster",
        message=report.message,
        lines=sorted(report.lines, key=lambda line: _ORDER.index(line.change)),
        roster=base64.b64encode(data).decode(),
        drop_missing=drop_missing,
    )


@router.post("/roster/confirm", response_model=None)
def confirm_a_roster(
    request: Request,
    actor: Instructor,
    roster: Annotated[Base64Bytes, Form()],
    drop_missing: Flag = False,
) -> Any:
    report = course_roster.send(context.course(request), actor, roster, drop_missing=drop_missing)
    return actions.done(request, None, report.message, to=PEOPLE)
