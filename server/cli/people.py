"""The course's people: its roster, their keys, named staff, and moves."""

from pathlib import Path
from typing import Annotated

import typer

from scoring.refusal import Refusal
from server.cli.terminal import Slug, confirm, opened, say, show, show_csv, show_table
from server.course.actors import COMMAND, Role

commands = typer.Typer()
staff = typer.Typer(help="Add and remove named staff.", no_args_is_help=True)
commands.add_typer(staff, name="staff")
Student = Annotated[str, typer.Argument(help="An email or a student id.")]


@commands.command()
def roster(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Drop the students whom it does not list.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
) -> None:
    """Enrol or update the course's people and teams, from a platform's export or a table."""
    from server.people.rosters import read_roster
    from server.teams import course_roster

    data = file.read_bytes()
    read_roster(data)  # A bad file must not leave a new database behind.
    with opened(create=True) as course:
        report = course_roster.send(
            course, COMMAND, data, drop_missing=drop_missing, dry_run=dry_run
        )
    if report.lines:
        show_table([vars(line) for line in report.lines])
    show(report.message)


@commands.command()
def people(
    keys: Annotated[
        bool, typer.Option("--keys", help="Add a key and a sign-in link for those who have none.")
    ] = False,
) -> None:
    """Print the course's people as CSV."""
    from server.groups.enrolment import SHOWN_ONCE
    from server.people import accounts

    with opened() as course:
        rows = accounts.issue_keys(course, COMMAND) if keys else accounts.listing(course, COMMAND)
    if not rows:
        raise Refusal(
            "not_found", "The course has no people yet. `labboard roster FILE` adds them."
        )
    show_csv(rows)
    if keys:
        say(SHOWN_ONCE if any(row["key"] for row in rows) else "Everyone has a way in already.")


@commands.command()
def move(
    slug: Slug,
    student: Student,
    to: Annotated[str | None, typer.Option(help="A codename, or a student's email or id.")] = None,
) -> None:
    """Move a student into another group of one challenge, or into a group of their own."""
    from server.teams import moves

    with opened() as course:
        show(moves.move(course, COMMAND, slug, student, to))


@commands.command()
def drop(
    student: Student,
    slug: Annotated[
        str | None, typer.Option("--from", help="The challenge whose own roster named them.")
    ] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete their data, for good.")] = False,
) -> None:
    """Drop a student from the course. Sending a roster that lists them undoes it."""
    from server.teams import moves

    if slug and delete:
        raise Refusal("bad_request", "Give only one of --from and --delete.")
    with opened() as course:
        if slug:
            show(moves.drop_from(course, COMMAND, slug, student))
        elif delete:
            confirm(f"This deletes {student} and the groups in which they are alone. Go on?")
            show(moves.delete_person(course, COMMAND, student))
        else:
            show(moves.drop(course, COMMAND, student))


@staff.command("add")
def add_staff(
    email: str,
    role: Annotated[str, typer.Option(help="ta or instructor.")],
    name: Annotated[str, typer.Option(help="For the audit log.")] = "",
) -> None:
    """Add someone to the staff, or change their role."""
    from server.people import accounts

    if role.lower() not in (Role.TA, Role.INSTRUCTOR):
        raise Refusal("bad_request", f"--role: expected ta or instructor, not {role!r}.")
    with opened(create=True) as course:
        show(accounts.add_staff(course, COMMAND, email, Role(role.lower()), name))
        say(f"`labboard login-link {email}` prints a link that signs them in.")


@staff.command("remove")
def remove_staff(email: str) -> None:
    """End someone's place on the staff, with their key and sign-ins."""
    from server.people import accounts

    with opened() as course:
        show(accounts.remove_staff(course, COMMAND, email))
