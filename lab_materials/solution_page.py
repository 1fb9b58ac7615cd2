"""The worked solution as one self-contained page, with the outputs of a recorded full-size run."""

import re
from html import escape
from typing import Any, TypedDict

from markdown_it import MarkdownIt
from math_core import LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin

from lab_materials.lesson import Block

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}: worked solution</title>
<style>
:root {{ color-scheme: light dark }}
body {{ max-width: 50rem; margin: auto; padding: 1rem; font: 1rem/1.5 system-ui, sans-serif }}
h2 {{ margin-top: 2.5rem; border-bottom: 1px solid #8886 }}
pre {{ padding: .75rem; overflow-x: auto; font-size: .8rem; background: #8882 }}
pre.output {{ background: none; border: 1px solid #8886 }}
img {{ max-width: 100% }}
math {{ font-family: "STIX Two Math", "Cambria Math", "DejaVu Math TeX Gyre", math }}
th, td {{ padding: .2rem .75rem .2rem 0; text-align: left; vertical-align: top }}
.answer {{ padding-left: 1rem; border-left: 4px solid #2a7d5f }}
</style>
<h1>{title}: worked solution</h1>
<p><strong>For instructors.</strong> The outputs are from one full-size run on another draw of the
challenge's data. Run <code>solution.ipynb</code> for the figures of yours.</p>
{body}
</html>
"""


class Output(TypedDict):
    text: str
    plots: list[str]  # PNG in base64


def solution_page(title: str, blocks: list[Block], recorded: dict[str, Output]) -> str:
    formulas = LatexToMathML()

    def formula(latex: str, options: dict[str, Any]) -> str:
        return formulas.convert_with_local_state(latex, displaystyle=options["display_mode"])

    markdown = MarkdownIt("js-default").use(dollarmath_plugin, renderer=formula)
    body = []
    # Downloading and handing in are the same in every lab, and need this server's address.
    for block in blocks[1:-2]:
        if not block.is_code:
            body.append(f'<div class="{block.kind}">{markdown.render(_unlinked(block.text))}</div>')
            continue
        body.append(f"<pre><code>{escape(block.text)}</code></pre>")
        if output := recorded.get(block.id):
            if output["text"]:
                body.append(f'<pre class="output">{escape(output["text"])}</pre>')
            body += [
                f'<img alt="The plot that the code above draws" src="data:image/png;base64,{png}">'
                for png in output["plots"]
            ]
    return PAGE.format(title=escape(title), body="\n".join(body))


def _unlinked(text: str) -> str:
    """Without links to the server, whose address this page never learns."""
    return re.sub(r"\[([^]]*)\]\(\{\{site\}\}[^)]*\)", r"\1", text)
