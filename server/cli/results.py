"""Getting files in, and boards out."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scoring.refusal import Refusal
from server.cli.terminal import (
    Slug,
    command,
    confirm,
    opened,
    progress,
    save,
    say,
    show,
    show_table,
)
from server.course.actors import COMMAND

if TYPE_CHECKING:
    from scoring.board import Board
    from server.platforms.intake import Line

commands = typer.Typer()
_OUTPUT = typer.Option("--output", "-o", help="A .html, .csv, .md or .json file.")
Full = Annotated[
    bool, typer.Option("--full", help="The grade sheet: members, times and exact scores.")
]


@commands.command()
def publish(
    slug: Slug,
    final: Annotated[bool, typer.Option("--final", help="End it, before a deadline too.")] = False,
    interim: Annotated[bool, typer.Option("--interim", help="A round: uploads go on.")] = False,
    number: Annotated[
        int | None, typer.Option("--round", help="This round, in place of its earlier board.")
    ] = None,
) -> None:
    """Publish the board: a round while a deadline is ahead, otherwise the final."""
    from server.people import access
    from server.publications import publishing, rounds
    from server.views import staff

    if final and interim:
        raise Refusal("bad_request", "Give only one of --final and --interim.")
    with opened() as course:
        challenge = course.current(slug)
        publishing.check_has_labels(challenge)
        now = course.now()
        asked = final if final or interim else None
        round = rounds.asked_for(challenge, now, final=asked, number=number)
        for flag in staff.flags(course, COMMAND, slug):
            say(f"Check: {flag}")
        skips_a_round = round.final and rounds.count_unpublished(challenge, now) > 0
        if skips_a_round:
            say("Check: A round has ended and has no board. --interim publishes that first.")
        if (skips_a_round or publishing.ends_uploads(challenge, round, now)) and not final:
            confirm(
                f"This is the final board of {slug}, and uploads close. For a round, use --interim."
                " Publish it?"
            )
        with progress() as report:
            board = publishing.publish(
                course, COMMAND, slug, final=round.final, number=number, progress=report
            )
        _show_board(board)
        page = f"{access.address(course)}/challenges/{slug}/leaderboard"
        if not board.final and (challenge.rules.live or number):
            page += f"?round={board.round}"
        show(f"{publishing.describe(board)} {page}")
        show(publishing.what_follows(course.current(slug), course.now(), command()))
        if challenge.split is None and board.scored_on == "public" and not challenge.rules.rounds:
            say(
                "Before you `score` its folder with no server, `add` that again: it gets the split."
            )


@commands.command()
def unpublish(
    slug: Slug,
    round: Annotated[int | None, typer.Option(help="By default, the latest.")] = None,
) -> None:
    """Withdraw a publication."""
    from server.publications import publishing

    with opened() as course:
        show(publishing.withdraw(course, COMMAND, slug, round))
        challenge = course.current(slug)
        if challenge.closed_at is not None and not challenge.finished:
            show(publishing.what_follows(challenge, course.now(), command()))


@commands.command()
def reopen(
    slug: Slug,
    reuse_rows: Annotated[
        bool, typer.Option("--reuse-rows", help="Accept that the final's scores were shown.")
    ] = False,
) -> None:
    """Let uploads count again after the final."""
    from server.publications import publishing

    with opened() as course:
        show(publishing.reopen(course, COMMAND, slug, reuse_rows=reuse_rows))


@commands.command()
def export(
    slug: Slug,
    output: Annotated[Path, _OUTPUT],
    full: Full = False,
    round: Annotated[int | None, typer.Option(help="A publication's number.")] = None,
) -> None:
    """Write the public board, or the grade sheet, to one file."""
    from server.display import exports
    from server.grading import sheet
    from server.views import public, staff

    kind = exports.kind_of(output)
    with opened() as course:
        if full:
            rows = sheet.grade_sheet(course, COMMAND, slug, round)
            content = exports.table(sheet.title(slug, round), rows, kind)
        else:
            content = exports.board(public.board_to_export(course, slug, round), kind)
        for flag in staff.outdated_flags(course, COMMAND, slug, round):
            say(f"Check: {flag}")
        if round is not None:
            say(exports.what_it_ranks(staff.board(course, COMMAND, slug, round)))
    save(output, content, private=full)
    say(f"Wrote {output}.")


@commands.command("import")
def import_(slug: Slug, path: Annotated[Path, typer.Argument(exists=True)]) -> None:
    """Submit a folder, or a course platform's zip. It can be repeated."""
    from server.platforms import imports

    with opened() as course, progress() as report:
        imported = imports.from_path(course, COMMAND, slug, path, report)
    show(imported.message)
    _report(imported.lines)


@commands.command()
def score(
    y_test: Annotated[Path, typer.Argument(exists=True, help="Labels, or a challenge folder.")],
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Files, folders or zips.")],
    metric: Annotated[
        str | None, typer.Option(help="By default log_loss, or the folder's.")
    ] = None,
    output: Annotated[Path | None, _OUTPUT] = None,
    full: Full = False,
    round: Annotated[int | None, typer.Option(min=1, help="One of a folder's rounds.")] = None,
) -> None:
    """Rank prediction files, with no server and no database."""
    from server.display import exports
    from server.platforms import offline

    kind = exports.kind_of(output) if output else ""
    with progress() as report:
        scored = offline.score(y_test, paths, metric, now=time.time(), round=round, progress=report)
    if full and not output:
        show_table(scored.grades)
    else:
        _show_board(scored.board)
    if output:
        if full:
            content = exports.table(f"Grades: {scored.board.title}", scored.grades, kind)
        else:
            content = exports.board(scored.board, kind)
        save(output, content, private=full)
    say(scored.message + (f" Wrote {output}." if output else ""))
    _report(scored.lines)


def _show_board(board: "Board") -> None:
    from server.display import exports

    show_table(exports.readable(board))
    show(exports.explanation(board))


def _report(lines: "list[Line]") -> None:
    """List each file that needs a look, and fail if one has no score or none was found."""
    from server.platforms.intake import NO_SCORE

    for line in lines:
        if line.detail or line.outcome == "late":
            whose = f" ({line.whose})" if line.whose else ""
            detail = f": {line.detail}" if line.detail else ""
            say(f"{line.outcome}: {line.file}{whose}{detail}")
    if not lines or any(line.outcome == "refused" or NO_SCORE in line.detail for line in lines):
        raise typer.Exit(1)
