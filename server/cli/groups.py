"""Keys and extensions."""

from pathlib import Path
from typing import Annotated

import typer

from scoring.refusal import Refusal
from server.cli.terminal import Slug, opened, say, show, show_csv
from server.course.actors import COMMAND

commands = typer.Typer()


@commands.command()
def invite(
    slug: Slug,
    count: Annotated[int | None, typer.Option(min=1, help="Print so many keys.")] = None,
    roster: Annotated[Path | None, typer.Option(help="A CSV of name, email, group.")] = None,
    imported: Annotated[bool, typer.Option("--imported", help="For imported groups.")] = False,
) -> None:
    """Make group keys: one a line, or as CSV for a roster or for imported groups."""
    from server.groups import enrolment

    if sum(map(bool, (count, roster, imported))) != 1:
        raise Refusal("bad_request", "Give one of --count N, --roster FILE and --imported.")
    with opened() as course:
        if count:
            show("\n".join(enrolment.invite(course, COMMAND, slug, count)))
        elif roster:
            show_csv(enrolment.enrol_roster(course, COMMAND, slug, roster.read_bytes()))
        else:
            show_csv(enrolment.keys_for_imported(course, COMMAND, slug))
        say(enrolment.SHOWN_ONCE if imported else enrolment.advice(course, slug))


@commands.command()
def reset_key(slug: Slug, codename: str) -> None:
    """Print a new key for a group. Its old ones stop working."""
    from server.groups import enrolment

    with opened() as course:
        show(enrolment.reset_key(course, COMMAND, slug, codename))


@commands.command()
def extend(
    slug: Slug,
    codename: str,
    until: Annotated[str, typer.Argument(help="As 2027-02-11T21:00, in the challenge's zone.")],
) -> None:
    """Give one group a deadline of its own."""
    from server.uploads import corrections

    with opened() as course:
        show(corrections.extend(course, COMMAND, slug, [codename], until))
