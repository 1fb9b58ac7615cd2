"""An instructor's Markdown as HTML that is safe, and that the pages' policy lets through."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urljoin

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin

ANCHOR = "h-"  # This keeps a heading's id apart from the page's own ids.


@dataclass(frozen=True)
class Handout:
    html: Markup
    contents: list[tuple[str, str]]  # the id and the text of each top heading


def render(text: str, title: str, page: str) -> Handout:
    """`page` is the challenge's full address, which relative links start from."""
    markdown = MarkdownIt("js-default")
    # As in Pandoc, "$5 and $10" is no formula.
    markdown.use(
        dollarmath_plugin,
        allow_space=False,
        allow_digits=False,
        allow_labels=False,
        double_inline=True,
    )
    for rule in ("math_inline", "math_inline_double", "math_block"):
        markdown.add_render_rule(rule, _formula)
    tokens = markdown.parse(text)
    if tokens and tokens[0].tag == "h1" and tokens[1].content.casefold() == title.casefold():
        del tokens[:3]  # The page has that heading already.
    contents = _arrange_headings(tokens)
    for token in tokens:
        alignment = token.attrs.pop("style", None)
        if alignment:
            token.attrs["class"] = str(alignment).removeprefix("text-align:")
        for child in token.children or ():
            _resolve(child, page)
    html = markdown.renderer.render(tokens, markdown.options, {})
    # What scrolls sideways must be within the keyboard's reach. Users' own tags are escaped.
    html = html.replace("<pre>", '<pre tabindex="0">')
    html = html.replace("<table>", '<div class="scroll" tabindex="0"><table>')
    html = html.replace("</table>", "</table></div>")
    return Handout(Markup(html), contents)


def _arrange_headings(tokens: list[Token]) -> list[tuple[str, str]]:
    """Number them from h2 with no gaps, give each an id, and mark the tasks."""
    above: list[str] = []
    ids: set[str] = set()
    contents = []
    for index, token in enumerate(tokens):
        if token.type != "heading_open":
            continue
        above = [*(tag for tag in above if tag < token.tag), token.tag]
        token.tag = f"h{min(len(above) + 1, 6)}"
        tokens[index + 2].tag = token.tag  # That token closes the heading.
        text = "".join(child.content for child in tokens[index + 1].children or ())
        name = ANCHOR + re.sub(r"[^\w-]", "", text.lower().replace(" ", "-"))
        if name in ids:
            name += f"-{index}"
        ids.add(name)
        token.attrs["id"] = name
        if text.startswith("Task "):
            token.attrs["class"] = "task"
        if len(above) == 1:
            contents.append((name, text))
    return contents


def _resolve(token: Token, page: str) -> None:
    attribute = {"link_open": "href", "image": "src"}.get(token.type)
    if attribute is None:
        return
    target = str(token.attrs[attribute])
    if target.startswith("#"):
        token.attrs[attribute] = f"#{ANCHOR}{unquote(target[1:])}"
        return
    with suppress(ValueError):  # What is no address at all stays as it is.
        target = urljoin(f"{page}/", target)
    token.attrs[attribute] = target
    if token.type == "image" and not target.startswith((urljoin(page, "/"), "data:")):
        # Pages load nothing from another host, so the picture becomes a link to it.
        token.type = "html_inline"
        token.content = f'<a href="{escape(target)}">{escape(token.content or target)}</a>'


def _formula(_renderer: Any, tokens: list[Token], index: int, *_: Any) -> str:
    source = tokens[index].content.strip()
    display = tokens[index].type != "math_inline"
    try:
        mathml = LatexToMathML().convert_with_local_state(source, displaystyle=display)
    except LatexError:
        mathml = f"<code>{escape(source)}</code>"
    # The policy forbids style attributes. Alignment is the one that a formula cannot do without.
    mathml = re.sub(r'<mtd style="text-align: ?(left|right)[^"]*"', r'<mtd class="\1"', mathml)
    mathml = re.sub(r'(<\w+[^<>]*?) style="[^"]*"', r"\1", mathml)
    return f'<span class="formula" tabindex="0">{mathml}</span>' if display else mathml
