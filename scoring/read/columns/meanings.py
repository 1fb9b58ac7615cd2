"""What a column's name says of its values: that they are predictions, and of which class."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from scoring.read.cells import is_number
from scoring.read.tables.names import (
    ANSWER_WORDS,
    PREDICTION_WORDS,
    PROBABILITY_WORDS,
    simplified,
    words_of,
)
from scoring.task import Task

MAX_NAME = 200  # Only so many characters of a name are searched for a class.
MAX_PARTS = 8  # Among many columns, a name of more parts than this is not searched at all.

# These words add nothing to a name such as `P(y = 1)` or `prob_of_class_1`.
_FILLERS = frozenset({"y", "class", "of", "is", "being", "test", "target", "label"})
_PLAIN_WORDS = PREDICTION_WORDS | PROBABILITY_WORDS | _FILLERS
# With one of these, a column says something about a prediction, and is not the prediction.
_ABOUT_WORDS = frozenset(
    {"lower", "upper", "lwr", "upr", "std", "sd", "se", "var", "error", "interval", "rank", "time"}
)
_TWO_SIDES = (("false", "true"), ("no", "yes"), ("neg", "pos"), ("negative", "positive"))
_EDGE = re.compile(
    r"\A|\Z|(?<=[\W_])|(?=[\W_])|(?<=\d)(?=\D)|(?<=\D)(?=\d)|(?<=[a-z])(?=[A-Z])"
    r"|(?<=[A-Z])(?=[A-Z][a-z])"
)
_MARK = re.compile(r"[\W_]")


@dataclass(frozen=True)
class Family:
    """Columns whose names differ only in the class or the target that each is for."""

    columns: tuple[int, ...]  # in the order of the classes or targets
    affix: str  # what the names have in common


@dataclass(frozen=True)
class Mention:
    """The classes that a name has in it, and the name's other words."""

    classes: frozenset[int]
    spelling: str
    other_words: list[str]


def is_prediction_name(name: str, task: Task) -> bool:
    """Whether a name is the target's, or says in so many words that it is the prediction."""
    if simplified(name) in map(simplified, task.targets):
        return True
    words = set(words_of(name))
    if words & PREDICTION_WORDS:
        return not (words - _target_words(task)) & _ABOUT_WORDS
    if task.metric.takes != "probabilities" or not is_brief(name):
        return False
    mention = mention_in(name, task)
    if mention.classes and not mention.other_words:
        return not is_number(name)
    return is_probability_name(name) and are_plain(mention.other_words, task)


def is_brief(name: str) -> bool:
    return len(_EDGE.findall(name[:MAX_NAME])) <= 2 * MAX_PARTS


def is_probability_name(name: str) -> bool:
    return not (PROBABILITY_WORDS | {"confidence"}).isdisjoint(words_of(name))


def is_answer_name(name: str) -> bool:
    return name.lower() in ANSWER_WORDS


def are_plain(words: list[str], task: Task) -> bool:
    """Whether words say no more than that a column is a prediction of the target."""
    return (_PLAIN_WORDS | _target_words(task)).issuperset(words)


def mention_in(name: str, task: Task) -> Mention:
    """`prob_not_spam` mentions the class `not spam` if there is one, and otherwise `spam`."""
    known = _spellings(task.classes)
    keep_case = _differ_by_case(task.classes)
    edges = [edge.start() for edge in _EDGE.finditer(name[:MAX_NAME])]
    spans = sorted(combinations(edges, 2), key=lambda span: span[0] - span[1])
    targets = set(map(simplified, task.targets))
    taken: list[tuple[int, int]] = []
    found = {}
    for start, end in spans:
        if any(start < other_end and other_start < end for other_start, other_end in taken):
            continue
        part = name[start:end]
        spelled = part if keep_case else part.casefold()
        index = known.get(spelled, known.get(_dotted(spelled)) if part[0].isalnum() else None)
        if index is not None:
            found[index] = part
        # The `no` in a target called `no_show` is no class.
        if index is not None or (targets and simplified(part) in targets):
            taken.append((start, end))
    rest = [
        " " if any(a <= at < b for a, b in taken) else c for at, c in enumerate(name[:MAX_NAME])
    ]
    return Mention(frozenset(found), next(iter(found.values()), ""), words_of("".join(rest)))


def class_families(names: dict[int, str], classes: tuple[str, ...]) -> list[Family]:
    """Each set of columns that has one for every class, under any one prefix and suffix."""
    return _families(names, _ways_to_spell(classes), keep_case=_differ_by_case(classes))


def target_families(names: dict[int, str], targets: tuple[str, ...]) -> list[Family]:
    keep_case = _differ_by_case(targets)
    spelled = [name if keep_case else name.casefold() for name in targets]
    return _families(names, [spelled], keep_case=keep_case)


def _families(
    names: dict[int, str], ways: Sequence[Sequence[str]], *, keep_case: bool
) -> list[Family]:
    plain = {at: name if keep_case else name.casefold() for at, name in names.items()}
    dotted = {at: _dotted(name) for at, name in plain.items()}
    found: dict[frozenset[int], Family] = {}
    for way in ways:
        for header, members in ((plain, way), (dotted, list(map(_dotted, way)))):
            for family in _spelled_so(header, members):
                found.setdefault(frozenset(family.columns), family)
    return list(found.values())


def _spelled_so(header: dict[int, str], members: Sequence[str]) -> list[Family]:
    if len(set(members)) < max(2, len(members)) or not all(members):
        return []
    places = {name: at for at, name in header.items() if len(name) <= MAX_NAME}
    families = []
    for name in places:
        for match in re.finditer(re.escape(members[0]), name):
            prefix = name[: match.start()]
            suffix = name[match.end() :]
            if all(prefix + member + suffix in places for member in members):
                columns = tuple(places[prefix + member + suffix] for member in members)
                families.append(Family(columns, f"{prefix} {suffix}"))
    return families


@lru_cache(maxsize=16)
def _ways_to_spell(classes: tuple[str, ...]) -> list[Sequence[str]]:
    """Each way spells all the classes, in their order."""
    if not classes:
        return []
    plain = [name if _differ_by_case(classes) else name.casefold() for name in classes]
    ways: list[Sequence[str]] = [plain]
    if all(map(is_number, classes)):
        ways.append([name if "." in name else f"{name}.0" for name in plain])
        ways.append([name.zfill(max(map(len, plain))) for name in plain])
    else:
        # Classes such as Class_1 and Class_2 are also known by what differs.
        shared = _shared_start(plain)
        ways.append([name.removeprefix(shared) for name in plain])
    if set(classes) in ({"0", "1"}, {"-1", "1"}):
        ways += [sides if classes[1] == "1" else sides[::-1] for sides in _TWO_SIDES]
    return ways


@lru_cache(maxsize=16)
def _spellings(classes: tuple[str, ...]) -> dict[str, int]:
    known: dict[str, int] = {}
    ways = _ways_to_spell(classes)
    for way in ways:
        for index, name in enumerate(way):
            known.setdefault(name, index)
    for way in ways:
        # R turns each mark in a name into a dot, and puts X before one that starts with a mark.
        dotted = [_dotted(name if name[:1].isalnum() else f"x{name}") for name in way]
        if len(set(dotted)) == len(dotted):
            known = {name: index for index, name in enumerate(dotted)} | known
    return known


def _shared_start(names: list[str]) -> str:
    """The longest start, up to a mark such as `_`, that all the names have."""
    starts = [names[0][: mark.end()] for mark in _MARK.finditer(names[0][:MAX_NAME])]
    return max((s for s in starts if all(name.startswith(s) for name in names)), default="")


def _target_words(task: Task) -> set[str]:
    return {word for name in task.targets for word in (*words_of(name), simplified(name))}


@lru_cache(maxsize=16)
def _differ_by_case(names: tuple[str, ...]) -> bool:
    return len({name.casefold() for name in names}) < len(names)


def _dotted(name: str) -> str:
    return _MARK.sub(".", name)
