"""Serving, signing in, backing up."""

import os
import signal
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from scoring.wording import counted
from server.cli.terminal import opened, say, show
from server.course.actors import COMMAND

commands = typer.Typer()
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets in your network.")] = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, typer.Option(min=1, help="How many processes.")] = 1,
    empty: Annotated[bool, typer.Option("--empty", help="Start with no bundled lab.")] = False,
) -> None:
    """Migrate the database and serve the site."""
    from server.authoring import labs
    from server.cli import welcome
    from server.web import serving

    with serving.listen(host, port) as listener:
        with opened(create=True) as course:
            if not empty:
                labs.install_first(course, COMMAND)
            to_widen = "For a class: --host 0.0.0.0 (make run HOST=0.0.0.0)."
            site = welcome.announce(course, listener, to_widen)
            welcome.first_steps(course, site)
        serving.run(listener, course.settings, workers)


@commands.command()
def demo(port: Port = 8000) -> None:
    """Serve a throwaway course whose groups are really trained models."""
    from server.authoring.demo import fill
    from server.cli import welcome
    from server.web import serving

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # The folder is then removed.
    with serving.listen("127.0.0.1", port) as listener, tempfile.TemporaryDirectory() as folder:
        os.environ.update(LABBOARD_DATA_DIR=folder, LABBOARD_DATABASE_URL="", LABBOARD_BASE_URL="")
        with opened(create=True) as course:
            say("Training the groups' models...")
            keys = fill(course, COMMAND, Path(folder))
            site = welcome.announce(course, listener)
        show("\nTo see a group's page and report, paste its key:")
        for slug, (codename, key) in keys.items():
            show(f"  {site}/challenges/{slug}/group  {codename}  {key}")
        serving.run(listener, course.settings, workers=1)


@commands.command()
def login_link(
    email: Annotated[str | None, typer.Argument(help="Of a student or named staff.")] = None,
) -> None:
    """Print a link that signs the instructor in once, or the person who is named."""
    from server.people import access, accounts

    with opened() as course:
        show(
            accounts.link_for(course, COMMAND, email)
            if email
            else access.login_link(course, COMMAND)
        )


@commands.command()
def admin_token(
    rotate: Annotated[bool, typer.Option("--rotate", help="Replace it, and end sign-ins.")] = False,
) -> None:
    """Print the token for the instructor's API."""
    from server.people import access

    with opened() as course:
        show(
            access.rotate_token(course, COMMAND) if rotate else access.admin_token(course, COMMAND)
        )


@commands.command()
def backup(file: Path) -> None:
    """Write everything to one new file, while uploads go on. It never migrates the database."""
    from server.course.course import database_for
    from server.settings import from_environment
    from server.store.backup import save

    with closing(database_for(from_environment())) as database:
        show(f"Saved {_contents(save(database, file))} in {file}.")


@commands.command()
def restore(file: Path) -> None:
    """Read a backup into a new or empty database, SQLite or PostgreSQL."""
    from server.course.course import database_for
    from server.settings import from_environment
    from server.store.backup import restore

    with closing(database_for(from_environment())) as database:
        show(f"Restored {_contents(restore(file, database))} to {database.place}.")


def _contents(counts: dict[str, int]) -> str:
    return ", ".join(counted(counts[f"{n}s"], n) for n in ("challenge", "group", "upload"))
