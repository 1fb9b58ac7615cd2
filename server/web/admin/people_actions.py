"""What staff do with the course's people. Each route stands under /api and under /admin."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import Form, Request, UploadFile

from scoring.refusal import Refusal
from server.course.actors import Role
from server.groups import enrolment
from server.people import accounts, rosters
from server.teams import course_roster, moves
from server.views import people
from server.web.admin import routing
from server.web.admin.actions import Done, Maybe, Text, done
from server.web.http import context
from server.web.http.auth import Instructor, Staff

router = routing.instructor_router()
action = partial(router.post, response_model=Done)
Who = Annotated[str, Form(description="An email or a student id.")]
Flag = Annotated[bool, Form()]
PEOPLE = "/admin/people"
STAFF = "/admin/staff"


@action("/roster")
def send_the_roster(
    request: Request,
    actor: Instructor,
    file: UploadFile,
    drop_missing: Flag = False,
    dry_run: Flag = False,
) -> Any:
    """Enrol or update the course's people and teams. Each row says what became of a person."""
    data = file.file.read(rosters.MAX_BYTES + 1)
    report = course_roster.send(
        context.course(request), actor, data, drop_missing=drop_missing, dry_run=dry_run
    )
    return done(request, None, report.message, [vars(line) for line in report.lines], to=PEOPLE)


@action("/people/keys")
def make_personal_keys(request: Request, actor: Instructor) -> Any:
    """Everyone, with a key and a sign-in link for those who have no way in yet."""
    rows = accounts.issue_keys(context.course(request), actor)
    if any(row["key"] for row in rows):
        return done(request, None, enrolment.SHOWN_ONCE, rows, to=PEOPLE)
    listed = rows if context.is_api(request) else None
    return done(request, None, "Everyone has a way in already.", listed, to=PEOPLE)


@action("/people/link")
def make_a_sign_in_link(request: Request, actor: Staff, person: Who) -> Any:
    """It works once. A TA gets only students' links."""
    course = context.course(request)
    link = accounts.link_for(course, actor, person)
    who, _ = people.one_person(course, actor, person)
    advice = f"Send this link to {who.label} alone: it signs in whoever uses it first."
    return done(request, None, advice, [{"link": link}], to=PEOPLE)


@action("/people/drop")
def drop_a_student(request: Request, actor: Instructor, person: Who) -> Any:
    """Their key and sign-ins stop working. A roster that lists them undoes it."""
    return done(request, None, moves.drop(context.course(request), actor, person), to=PEOPLE)


@action("/people/delete")
def delete_a_person(request: Request, actor: Instructor, person: Who, confirm: Flag = False) -> Any:
    """For good, with the groups in which they are alone. It needs `confirm=true`."""
    if not confirm:
        raise Refusal("bad_request", "This cannot be undone. To go on, send `confirm=true`.")
    message = moves.delete_person(context.course(request), actor, person)
    return done(request, None, message, to=PEOPLE)


@action("/staff")
def add_staff(
    request: Request,
    actor: Instructor,
    email: Text,
    role: Annotated[Literal["ta", "instructor"], Form()],
    name: Text = "",
) -> Any:
    """Or change the role of someone who is staff already."""
    message = accounts.add_staff(context.course(request), actor, email, Role(role), name)
    return done(request, None, message, to=STAFF)


@action("/staff/remove")
def remove_staff(request: Request, actor: Instructor, email: Text) -> Any:
    """Their key and sign-ins end."""
    message = accounts.remove_staff(context.course(request), actor, email)
    return done(request, None, message, to=STAFF)


@action("/challenges/{slug}/people/move")
def move_a_student(
    request: Request, actor: Staff, slug: str, person: Who, into: Maybe = None
) -> Any:
    """`into` is a codename, or a student's email or id. Without it, they get their own group."""
    return done(request, slug, moves.move(context.course(request), actor, slug, person, into))


@action("/challenges/{slug}/people/drop")
def drop_a_guest(request: Request, actor: Staff, slug: str, person: Who) -> Any:
    """Take out someone whom only this challenge's own roster names. The uploads stay."""
    return done(request, slug, moves.drop_from(context.course(request), actor, slug, person))
