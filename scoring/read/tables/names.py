"""What the name of a column says, whoever spelled it."""

import re
from collections.abc import Sequence

INDEX_NAMES = ("", "index", "unnamed: 0")  # what pandas and R call their row numbers

PREDICTION_WORDS = frozenset(
    {"pred", "preds", "predict", "predicted", "prediction", "predictions", "ypred", "yhat", "hat"}
)
PROBABILITY_WORDS = frozenset(
    {"p", "pr", "prob", "probs", "proba", "probas", "probability", "probabilities"}
)
ANSWER_WORDS = frozenset({"target", "label", "labels", "answer", "answers"})

_ID_NAME = re.compile(r"(?i:id|.*[_ .-]id|id[_ ].*)|.*[a-z]I[dD]")
# These are what pandas, R, Polars, MATLAB and spreadsheets call a column that nobody named.
_DEFAULT_NAME = re.compile(r"|x|0|V1|(?i:(?:column|var)[_ ]?[01])")
_NUMBERED_NAME = re.compile(r"(?:|V|(?i:(?:column|var)[_ ]?))\d{1,4}", re.ASCII)
_NUMBER_IN_NAME = re.compile(r"(\D*)(\d{1,4})(\D*)", re.ASCII)
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_MARKS = re.compile(r"[\W_]+")


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def is_default_name(name: str) -> bool:
    return bool(_DEFAULT_NAME.fullmatch(name))


def are_default_names(names: Sequence[str]) -> bool:
    """Whether a program numbered these columns, as 0, 1, 2 or V1, V2, V3."""
    return all(map(_NUMBERED_NAME.fullmatch, names)) and are_numbered(names) and names[0] != "1"


def are_numbered(names: Sequence[str]) -> bool:
    """Whether names differ only in a number that counts up from 0 or 1, as p1, p2, p3 do."""
    parts = [found for name in names if (found := _NUMBER_IN_NAME.fullmatch(name))]
    if len(parts) < len(names) or len({(part[1], part[3]) for part in parts}) != 1:
        return False
    numbers = [int(part[2]) for part in parts]
    return numbers in (list(range(len(names))), list(range(1, len(names) + 1)))


def words_of(name: str) -> list[str]:
    """`predSalePrice_2` has the words pred, sale, price and 2."""
    return _WORD.findall(_CAPITAL.sub(" ", name).casefold())


def simplified(name: str) -> str:
    """What `Sale Price`, `sale_price` and R's `Sale.Price` share."""
    return _MARKS.sub("", name).casefold() or name


def places_of(name: str, header: Sequence[str]) -> list[int]:
    """Where a header has this name. Other spellings count only if the exact one is not there."""
    exact = [at for at, found in enumerate(header) if found == name]
    if exact:
        return exact
    wanted = simplified(name)
    return [at for at, found in enumerate(header) if simplified(found) == wanted]
