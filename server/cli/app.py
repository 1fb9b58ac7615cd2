"""The `labboard` command. Each command imports what it needs, so that the others start fast."""

import os
import sys

import typer

from scoring.refusal import Refusal
from server.cli import challenges, groups, operations, people, results, student, terminal

app = typer.Typer(
    help="Run a prediction challenge in a course: upload, score, publish.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in (operations, challenges, results, groups, people, student):
    app.add_typer(module.commands)


def main() -> None:
    # Before NumPy loads. Its threads spin, which slows a busy machine several times over.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except Refusal as refusal:
        terminal.say(refusal.message)
        sys.exit(1)
    except OSError as error:
        terminal.say(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(1)
