"""Getting files in, and boards out."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from server.cli.terminal import Slug, opened, progress, save, say, show, show_table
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
    final: Annotated[bool, typer.Option("--final", help="Also end the challenge.")] = False,
) -> None:
    """Publish a snapshot of the board."""
    from server.people import access
    from server.publications import publishing
    from server.views import staff

    with opened() as course:
        for flag in staff.flags(course, COMMAND, slug):
            say(f"Check: {flag.message} ({', '.join(flag.codenames[:20])})")
        board = publishing.publish(course, COMMAND, slug, final=final)
        _show_board(board)
        show(f"{publishing.describe(board)} {access.address(course)}/challenges/{slug}/leaderboard")


@commands.command()
def unpublish(
    slug: Slug,
    round: Annotated[int | None, typer.Option(help="By default, the latest.")] = None,
) -> None:
    """Withdraw a publication."""
    from server.publications import publishing

    with opened() as course:
        show(publishing.withdraw(course, COMMAND, slug, round))


@commands.command()
def export(slug: Slug, output: Annotated[Path, _OUTPUT], full: Full = False) -> None:
    """Write the public board, or the grade sheet, to one file."""
    from server.display import exports
    from server.grading import sheet
    from server.views import public

    kind = exports.kind_of(output)
    with opened() as course:
        if full:
            content = exports.table(
                f"Grades: {slug}", sheet.grade_sheet(course, COMMAND, slug), kind
            )
        else:
            content = exports.board(public.board_to_export(course, slug), kind)
    save(output, content, private=full)
    say(f"Wrote {output}.")


@commands.command("import")
def import_(slug: Slug, path: Annotated[Path, typer.Argument(exists=True)]) -> None:
    """Submit a folder, or a Gradescope, Canvas or Moodle zip. It can be repeated."""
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
) -> None:
    """Rank prediction files, with no server and no database."""
    from server.display import exports
    from server.platforms import offline

    kind = exports.kind_of(output) if output else ""
    with progress() as report:
        scored = offline.score(y_test, paths, metric, now=time.time(), progress=report)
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
    """List each file that needs a look, and fail if one was refused or none was found."""
    for line in lines:
        if line.detail or line.outcome == "late":
            whose = f" ({line.whose})" if line.whose else ""
            detail = f": {line.detail}" if line.detail else ""
            say(f"{line.outcome}: {line.file}{whose}{detail}")
    if not lines or any(line.outcome == "refused" for line in lines):
        raise typer.Exit(1)
