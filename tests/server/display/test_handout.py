import pytest

from server.display import handout

PAGE = "https://example.edu/lab/challenges/cv"


def html(text):
    return str(handout.render(text, "The lab", PAGE).html)


@pytest.mark.parametrize("text", ["$5 and $10", "From $5 to 10 $ or so, or $20.", "$5-$10"])
def test_prices_stay_text(text):
    assert "<math" not in html(text)


def test_formulas_become_mathml_with_no_style_attribute():
    page = html(r"$x^2$ and $$\begin{aligned} a &= \color{red} b \end{aligned}$$")
    assert page.count("<math") == 2
    assert 'display="block"' in page
    assert 'style="' not in page.replace("displaystyle", "")


def test_a_broken_formula_shows_its_source():
    assert r"<code>\frac{&lt;b&gt;</code>" in html(r"$\frac{<b>$")


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        r"$\text{<script>alert(1)</script>}$",
        "[x](javascript:alert(1))",
        "![<script>](https://elsewhere.invalid/a.png)",
        '## "><script>',
    ],
)
def test_nothing_in_a_handout_can_run(text):
    assert "<script" not in html(text)
    assert 'href="javascript' not in html(text)


def test_relative_links_start_from_the_challenge():
    page = html("![a plot](files/plot.png) [board](leaderboard) [up](#set-up) [odd](http://[)")
    assert f'src="{PAGE}/files/plot.png"' in page
    assert f'href="{PAGE}/leaderboard"' in page
    assert 'href="#h-set-up"' in page


def test_a_picture_on_another_host_becomes_a_link():
    link = '<a href="https://elsewhere.invalid/a.png">a plot</a>'
    assert html("![a plot](https://elsewhere.invalid/a.png)") == f"<p>{link}</p>\n"


def test_headings_start_at_two_with_no_gaps_and_tasks_are_marked():
    text = "# The lab\n## Part\n#### Task 1: Fit\n## Part\n### Tasks"
    rendered = handout.render(text, "The lab", PAGE)
    assert rendered.html.splitlines()[:2] == [
        '<h2 id="h-part">Part</h2>',
        '<h3 id="h-task-1-fit" class="task">Task 1: Fit</h3>',
    ]
    assert rendered.html.count('"task"') == 1
    assert len({name for name, _ in rendered.contents}) == 2


def test_a_table_is_aligned_by_class():
    assert '<td class="right">1</td>' in html("| a |\n| --: |\n| 1 |")
