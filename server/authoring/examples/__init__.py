"""Scripts that `labboard init` copies into a folder as score.py, and what goes with each.

A script runs on its own once it is copied, so it imports nothing of Labboard's.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Example:
    file: str
    rules: dict[str, Any]  # These are keys of challenge.toml.
    labels: str  # These are the first lines of a y_test.csv that fits.
    page: str  # This tells students what to hand in, and how it is scored.

    @property
    def script(self) -> bytes:
        return Path(__file__).with_name(self.file).read_bytes()


STARTER = Example(
    "starter.py",
    {"takes": "values", "higher_is_better": False, "metric_title": "mean absolute error"},
    "id,price\n1,212.5\n2,87\n3,140\n",
    "Say how `score.py` scores their predictions, since they cannot read it.\n",
)

EXAMPLES = {
    "map-at-k": Example(
        "map_at_k.py",
        {
            "takes": "text",
            "higher_is_better": True,
            "metric_title": "MAP@k",
            "metric_args": {"k": 5},
        },
        "id,items\n1,12 7 31\n2,4\n3,7 19\n",
        "For each row, list up to $k$ items with spaces between them, the likeliest first, as in\n"
        "`12 7 31`. Later items are ignored. A repeated item takes up a place and earns nothing.\n"
        "\n"
        "Each relevant item in your list earns the share of relevant ones up to its place. A row\n"
        "scores the sum, divided by $k$ or by its number of relevant items, whichever is less.\n"
        "Your score is the mean over rows: the mean average precision at $k$.\n",
    ),
    "exact-match": Example(
        "exact_match.py",
        {
            "takes": "text",
            "higher_is_better": True,
            "metric_title": "exact match",
            "also": ["score.py:token_f1"],
        },
        "id,answer\n1,the Baltic Sea\n2,1905|in 1905\n3,Marie Curie\n",
        "For each row, give a short answer, or an empty cell if there is none. Case, punctuation\n"
        'and the words "a", "an" and "the" make no difference.\n'
        "\n"
        "Exact match is the share of answers that are right word for word. Token F1 gives part of\n"
        "the credit for part of the words. Where several answers are right, the closest counts.\n",
    ),
    "edit-distance": Example(
        "edit_distance.py",
        {"takes": "text", "higher_is_better": False, "metric_title": "mean edit distance"},
        'id,transcript\n1,the tide is out\n2,"yes, at noon"\n3,bring a coat\n',
        "For each row, give its text. Its edit (Levenshtein) distance is the least number of\n"
        "characters that must be inserted, deleted or replaced to make it right. Case, spaces and\n"
        "punctuation count. Your score is the mean over rows.\n",
    ),
    "label-sets": Example(
        "label_sets.py",
        {
            "takes": "text",
            "higher_is_better": True,
            "metric_title": "F1 over labels",
            "metric_args": {"average": "macro"},
        },
        "id,labels\n1,cat dog\n2,bird\n3,dog bird fish\n",
        "For each row, list its labels in any order with spaces between them, as in `cat dog`, or\n"
        "leave the cell empty if it has none.\n"
        "\n"
        "Your score is scikit-learn's `f1_score`, on a column of 0 and 1 for each label that is\n"
        "true or predicted in any row. So a misspelt label counts as one more, with an F1 of 0.\n",
    ),
}
