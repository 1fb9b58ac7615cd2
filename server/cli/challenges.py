"""Writing challenge folders and installing them."""

import shlex
from pathlib import Path
from time import perf_counter
from typing import Annotated

import typer

from lab_materials import LABS
from scoring.refusal import Refusal
from server.authoring.examples import EXAMPLES
from server.cli.terminal import command, opened, save, say, show
from server.course.actors import COMMAND

commands = typer.Typer()
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A challenge folder.")]


@commands.command()
def init(
    directory: Folder,
    lab: Annotated[str | None, typer.Option(help=f"One of: {', '.join(LABS)}.")] = None,
    example: Annotated[
        str | None, typer.Option(help=f"A score.py to start from: {', '.join(EXAMPLES)}.")
    ] = None,
    source: Annotated[str | None, typer.Option("--from", help="An installed challenge.")] = None,
    new_slug: Annotated[
        str | None, typer.Option("--as", help="With --from: next term's copy, under this slug.")
    ] = None,
    data: Annotated[Path | None, typer.Option(help="A CSV table to split.")] = None,
    target: Annotated[str | None, typer.Option(help="The table's column to predict.")] = None,
    group_by: Annotated[str | None, typer.Option(help="Keep a group's rows together.")] = None,
    time: Annotated[str | None, typer.Option(help="Test on this column's latest rows.")] = None,
    test_fraction: Annotated[float, typer.Option(help="The table's share for testing.")] = 0.3,
    metric: Annotated[
        str | None,
        typer.Option(
            help="A built-in one, sklearn:NAME or score.py. By default, what fits the target."
        ),
    ] = None,
) -> None:
    """Write a challenge folder: a blank, an example, a lab, a split table or an installed one."""
    from server.authoring import starters
    from server.challenges import folders

    if sum(map(bool, (lab, example, source, data))) > 1:
        raise Refusal("bad_request", "Give only one of --lab, --example, --from and --data.")
    if bool(data) != bool(target) or ((group_by or time) and not data):
        raise Refusal(
            "bad_request", "To split a table, give both --data TABLE and --target COLUMN."
        )
    if new_slug is not None and not source:
        raise Refusal("bad_request", "--as names a copy, so give --from SLUG too.")
    if metric and (lab or example or source):
        raise Refusal("bad_request", "To change that challenge's metric, edit its challenge.toml.")
    name = directory.resolve().name
    first = "Edit challenge.toml and README.md as you like"
    if lab:
        from server.authoring import labs

        labs.write(lab, directory)
    elif source:
        from server.authoring import copies

        with opened() as course:
            folder = copies.as_folder(course, COMMAND, source)
        notes = [f"Adding this folder updates {source}. For a new term's copy, use --as NEW."]
        if new_slug is not None:
            folder, notes = copies.for_next_term(folder, new_slug)
        folders.write(folder, directory)
        say("\n".join(notes))
    elif data and target:
        folder, notes = starters.from_table(
            name, data.read_bytes(), target, metric, group_by, time, test_fraction
        )
        folders.write(folder, directory)
        say("\n".join(notes))
    else:
        folder, notes = (
            starters.from_example(name, example) if example else starters.blank(name, metric)
        )
        folders.write(folder, directory)
        if notes:
            say("\n".join(notes))
        labels = "y_test.csv" if example else "y_test.npy or y_test.csv"
        first = f"Put the labels in it as {labels}, and the downloads in files/"
    show(f"Wrote {directory}. {first}, then:\n  {command()} add {shlex.quote(str(directory))}")


@commands.command()
def add(
    directory: Folder,
    rescore: Annotated[
        bool, typer.Option("--rescore", help="Confirm other labels or another metric.")
    ] = False,
    publish_now: Annotated[
        bool, typer.Option("--publish-now", help="Confirm an automatic deadline that has passed.")
    ] = False,
) -> None:
    """Create a challenge from a folder, or update it."""
    from server.authoring import copies, installing, trial_report, updates
    from server.challenges import folders
    from server.people import access

    folder = folders.read(directory)
    folder.check()  # A bad folder must not leave a new database behind.
    if folder.metric().is_custom:
        say("\n".join(trial_report.lines(folder, perf_counter)))
    with opened(create=True) as course:
        confirmed = updates.Confirmed(rescore=rescore, publish_now=publish_now)
        show(installing.add(course, COMMAND, folder, confirmed))
        show(f"{access.address(course)}/challenges/{folder.rules.slug}")
        split = copies.missing_split(course, COMMAND, folder)
    if split:
        file = directory / folders.SPLIT
        try:
            save(file, split, private=True)
            say(f"Wrote {file}, so that `score` uses the same public rows as the server.")
        except OSError as error:
            say(
                f"{file}: {error.strerror}. Without it `score` uses other rows than the server."
                f" `{command()} init DIR --from {folder.rules.slug}` writes a folder that has it."
            )
