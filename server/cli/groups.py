"""Keys, extensions, and files that wait for a decision."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scoring.refusal import Refusal
from server.cli.terminal import Slug, opened, say, show, show_csv, show_table
from server.course.actors import COMMAND

if TYPE_CHECKING:
    from server.views.staff import Overview, UploadView, WaitingView

commands = typer.Typer()
Who = Annotated[str, typer.Argument(help="A codename, or a student's email or id.")]


@commands.command()
def invite(
    slug: Slug,
    count: Annotated[int | None, typer.Option(min=1, help="Print so many keys.")] = None,
    roster: Annotated[Path | None, typer.Option(help="A CSV of name, email, group.")] = None,
    imported: Annotated[bool, typer.Option("--imported", help="For imported groups.")] = False,
) -> None:
    """Make group keys: one a line, or as CSV for a roster or for imported groups."""
    from server.groups import enrolment
    from server.teams import challenge_roster

    if sum(map(bool, (count, roster, imported))) != 1:
        raise Refusal("bad_request", "Give one of --count N, --roster FILE and --imported.")
    with opened() as course:
        if count:
            show("\n".join(enrolment.invite(course, COMMAND, slug, count)))
        elif roster:
            rows, remarks = challenge_roster.enrol(course, COMMAND, slug, roster.read_bytes())
            show_csv(rows)
            for remark in remarks:
                say(remark)
        else:
            show_csv(enrolment.keys_for_imported(course, COMMAND, slug))
        say(enrolment.SHOWN_ONCE if imported else enrolment.advice(course, slug))


@commands.command()
def reset_key(slug: Slug, codename: Who) -> None:
    """Print a new key for a group or a student. The old ones stop working."""
    from server.groups import enrolment

    with opened() as course:
        new = enrolment.reset_key(course, COMMAND, slug, codename)
        show(new.key)
        say(new.advice)


@commands.command()
def extend(
    slug: Slug,
    codename: Who,
    until: Annotated[str, typer.Argument(help="As 2027-02-11T21:00, in the challenge's zone.")],
) -> None:
    """Give one group a deadline of its own."""
    from server.uploads import corrections

    with opened() as course:
        show(corrections.extend(course, COMMAND, slug, [codename], until))


@commands.command()
def held(
    slug: Slug,
    accept: Annotated[str | None, typer.Option(help="The id of a file that is to count.")] = None,
    to: Annotated[str | None, typer.Option(help="With --accept: whose it is.")] = None,
    reject: Annotated[str | None, typer.Option(help="The id of one that is not.")] = None,
) -> None:
    """List the files that came without a key or match nobody, and decide on them."""
    from server.uploads import corrections, placing
    from server.views import staff

    with opened() as course:
        seen = staff.overview(course, COMMAND, slug)
        is_unplaced = (accept or reject) in {one.id for one in seen.waiting}
        if (
            (accept or reject)
            and not is_unplaced
            and (accept or reject) not in {one.id for one in seen.held}
        ):
            raise Refusal("not_found", f"No such file waits in {slug}. Is it decided already?")
        if (accept and reject) or bool(to) != bool(accept and is_unplaced):
            raise Refusal(
                "bad_request",
                "Give --accept ID or --reject ID. Only a file that has no group takes --to, and it"
                " needs that: a codename, or a student's email or id.",
            )
        if accept and to:
            show(placing.place(course, COMMAND, slug, accept, to))
        elif accept:
            if accept in {one.id for one in seen.held if one.excluded}:
                corrections.restore(course, COMMAND, slug, accept)  # It was rejected.
            show(corrections.accept(course, COMMAND, slug, accept))
        elif reject:
            decide = placing.dismiss if is_unplaced else corrections.exclude
            show(decide(course, COMMAND, slug, reject))
        else:
            _list_held(seen)


def _list_held(seen: "Overview") -> None:
    def row(file: "UploadView | WaitingView", group: str, remark: str) -> dict[str, str]:
        at = file.received_at.isoformat(" ", "seconds") if file.received_at else ""
        late = "late" if file.late else ""
        return {
            "id": file.id,
            "group": group,
            "file": file.filename,
            "at": at,
            "": late,
            "why": remark,
        }

    rows = [
        row(one, one.codename, "It came without its key.") for one in seen.held if not one.excluded
    ]
    rows += [row(one, "", f"{one.whose}: {one.reason}".removeprefix(": ")) for one in seen.waiting]
    if rows:
        show_table(rows)
    else:
        say("No file is waiting.")
