"""`labboard submit`: upload a file, and remember the key."""

import hmac
import json
import re
import secrets
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, urlencode

import typer

from scoring.refusal import Refusal
from scoring.wording import fold
from server.cli.terminal import save, say, show

commands = typer.Typer()
Text = str | None
PERSONAL = "personal"  # A personal key is kept under this name, for the whole site.
PERSONAL_START = "lbme"  # Importing this from the rules would load the database's libraries.


@commands.command()
def submit(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    to: Annotated[str, typer.Option(help="The address of the challenge's page.")],
    codename: Annotated[Text, typer.Option(help="Instead of the one in the file's name.")] = None,
    key: Annotated[Text, typer.Option(help="Your personal key, or your group's.")] = None,
    estimate: Annotated[Text, typer.Option(help="Your guess of your test score.")] = None,
    members: Annotated[Text, typer.Option(help="For the instructor only.")] = None,
    note: Annotated[Text, typer.Option(help="For yourselves and the instructor.")] = None,
    join_code: Annotated[Text, typer.Option(help="If the challenge has one.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only check the file.")] = False,
) -> None:
    """Upload a prediction to a challenge."""
    from server.groups import codenames

    endpoint = _endpoint(to)
    store = Path(typer.get_app_dir("labboard")) / "keys.json"
    known: dict[str, dict[str, str]] = json.loads(store.read_bytes()) if store.exists() else {}
    own = known.setdefault(endpoint, {})
    site = endpoint.rpartition("/api/challenges/")[0]
    personal = known.get(site, {}).get(PERSONAL)
    try:
        key = key or own.get(fold(codename or codenames.from_filename(file.name))) or personal
    except Refusal:
        # A name such as pred.npy is for the person or, with none, the last group.
        key = key or personal or next(reversed(own.values()), None)

    given = {"codename": codename, "estimate": estimate, "members": members, "note": note}
    given |= {"join_code": join_code, "dry_run": "true" if dry_run else None}
    query = urlencode({name: value for name, value in given.items() if value})
    headers = {"Authorization": f"Bearer {quote(key.strip())}"} if key else {}
    if not (key or dry_run):
        headers["Idempotency-Key"] = _secret_for(endpoint, store.with_name("secret"))
    reply = _put(f"{endpoint}/{quote(file.name)}?{query}", file.read_bytes(), headers)
    show("\n".join([reply["message"], *reply["notes"]]))
    if "key" in reply:
        show(f"Key: {reply['key']}")
        if others := own.keys() - {fold(reply["codename"])}:
            say(f"This is a new group, apart from {', '.join(sorted(others))}.")
    if (key := reply.get("key", key)) and not dry_run:
        own.pop(fold(reply["codename"]), None)
        if key.strip().startswith(PERSONAL_START):
            known[site] = {PERSONAL: key}
        else:
            own[fold(reply["codename"])] = key
        store.parent.mkdir(parents=True, exist_ok=True)
        save(store, json.dumps(known, indent=2).encode(), private=True)
        say(f"The key is remembered in {store}.")


def _endpoint(page: str) -> str:
    found = re.match(r"(https?://[^?#\s]+?)(?:/api)?/challenges/([a-z0-9_-]+)", page.strip())
    if not found:
        raise Refusal(
            "bad_request",
            f"Expected a challenge's page, as https://example.edu/challenges/cv-lab, not {page}.",
        )
    return f"{found[1]}/api/challenges/{found[2]}/submissions"


def _secret_for(endpoint: str, file: Path) -> str:
    """If the reply with a new key is lost, sending this again gets a key."""
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        save(file, secrets.token_bytes(32), private=True)
    # Each challenge gets another, so that one site learns nothing that works on the next.
    return hmac.new(file.read_bytes(), endpoint.encode(), "sha256").hexdigest()


def _put(url: str, data: bytes, headers: dict[str, str]) -> Any:
    from urllib.error import HTTPError, URLError
    from urllib.request import Request, urlopen

    try:
        with urlopen(Request(url, data, headers, method="PUT"), timeout=120) as response:
            return json.load(response)
    except HTTPError as error:
        if error.headers.get_content_type() != "application/json":
            raise Refusal("unavailable", f"The server answered {error}. Check --to.") from None
        problem = json.load(error)["error"]
        hint = " With this command, add --key KEY." if "Bearer" in problem["message"] else ""
        raise Refusal(problem["code"], problem["message"] + hint) from None
    except (URLError, ValueError) as error:
        reason = getattr(error, "reason", "it does not answer as Labboard does")
        raise Refusal("unavailable", f"Cannot use {url.partition('/api/')[0]}: {reason}") from None
