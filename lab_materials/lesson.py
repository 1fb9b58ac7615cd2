"""Derive the handout, the starter notebook and the solution from a lab's one `lesson.md`.

Prose goes into all three. A fenced block goes where its opening line says:

    python            all three
    python notebook   both notebooks
    python starter    the starter
    python solution   the solution; the starter gets an empty cell, unless a starter block precedes
    answer            the solution, as prose; the starter gets room to write
"""

import hashlib
import json
import re
from dataclasses import dataclass
from importlib.resources import files
from itertools import pairwise

KINDS = ("text", "python", "python notebook", "python starter", "python solution", "answer")
FENCE = re.compile(r"^```(python.*|answer)\n((?s:.*?))\n```$", re.MULTILINE)
HEADING = re.compile(r"^(?=##+ )", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    kind: str
    text: str

    def __post_init__(self) -> None:
        # A misspelt "solution" must not reach the students.
        if self.kind not in KINDS:
            raise ValueError(f"A block is marked {self.kind!r}, which is not one of {KINDS}.")

    @property
    def is_code(self) -> bool:
        return self.kind.startswith("python")

    @property
    def id(self) -> str:
        """Changes with the text, so that a recorded output never stands under other code."""
        return hashlib.sha256(self.text.encode()).hexdigest()[:12]


def read(source: str, downloads: list[str]) -> list[Block]:
    """The lesson's blocks, between the download and submit cells that all labs share."""
    frame = (files("lab_materials") / "frame.md").read_text("utf-8")
    whole = frame.replace("{{downloads}}", " ".join(downloads)).replace("{{lesson}}", source)
    parts = FENCE.split(whole)
    blocks = _prose(parts[0])
    for kind, body, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        blocks += [Block(kind, body), *_prose(after)]
    return blocks


def _prose(text: str) -> list[Block]:
    return [Block("text", section.strip()) for section in HEADING.split(text) if section.strip()]


def handout(blocks: list[Block]) -> str:
    shown = [block for block in blocks if block.kind in ("text", "python")]
    return "\n\n".join(f"```python\n{b.text}\n```" if b.is_code else b.text for b in shown) + "\n"


def starter(blocks: list[Block]) -> list[Block]:
    cells = [blocks[0]]
    for before, block in pairwise(blocks):
        if block.kind == "answer":
            cells.append(Block("text", "*Your answer:*"))
        elif block.kind != "python solution":
            cells.append(block)
        elif before.kind != "python starter":
            cells.append(Block("python", "# Your code here"))
    return cells


def solution(blocks: list[Block]) -> list[Block]:
    return [
        Block("answer", f"**Answer.** {block.text}") if block.kind == "answer" else block
        for block in blocks
        if block.kind != "python starter"
    ]


def notebook(title: str, blocks: list[Block]) -> str:
    download, *rest = blocks
    cells: list[dict[str, object]] = []
    for number, block in enumerate([download, Block("text", f"# {title}"), *rest]):
        cell: dict[str, object] = {
            "cell_type": "code" if block.is_code else "markdown",
            "id": f"cell-{number}",
            "metadata": {},
            "source": block.text.splitlines(keepends=True),
        }
        cells.append(cell | {"execution_count": None, "outputs": []} if block.is_code else cell)
    metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
    }
    document = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, indent=1) + "\n"
