import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from scoring import ladder
from scoring.custom import calls, workers
from scoring.custom.definitions import Definition, define
from scoring.custom.functions import Failure, Limits
from scoring.judging import judge
from scoring.measuring import Contender
from scoring.metrics import METRICS
from scoring.parts import whole
from scoring.refusal import Refusal
from scoring.task import Labels, Task
from tests.harness import eventually

RNG = np.random.default_rng(0)
Y = RNG.normal(size=600)
MAE = "def score(y, p): return abs(y - p).mean()"


def part(source, y=Y, takes="values", classes=(), limits=None, **arguments):
    script = f"import numpy as np, os, sys, time\n{source}".encode()
    metric = define(
        Definition("score.py", arguments, takes, False, None, script, limits or Limits())
    )
    return whole(Labels(Task(metric, len(y), classes), y))


def contenders(rows, **files):
    return [Contender(name, p.view, score=rows.score(p)) for name, p in files.items()]


@pytest.mark.parametrize(
    ("takes", "classes", "y", "p", "seen"),
    [
        ("values", (), [1.5, 2], [3, 4], "[1.5, 2.0] [3.0, 4.0]"),
        ("classes", ("3", "7"), [0, 1], [1, 1], "[3, 7] [7, 7]"),
        ("classes", ("ash", "oak"), [0, 1], [1, 1], "['ash', 'oak'] ['oak', 'oak']"),
        ("probabilities", ("no", "yes"), [0, 1], [0.25, 0.5], "['no', 'yes'] [0.25, 0.5]"),
        ("text", (), ["a b", ""], ["c", "d"], "['a b', ''] ['c', 'd']"),
    ],
)
def test_it_gets_the_labels_as_their_file_has_them(takes, classes, y, p, seen):
    kind = object if takes == "text" else float
    source = "def score(y, p): raise KeyError(f'{y.tolist()} {p.tolist()}')"
    with pytest.raises(Failure) as failure:
        part(source, np.array(y, kind), takes, classes).score(np.array(p, kind))
    assert seen in str(failure.value)


def test_it_gets_its_arguments_and_may_print_and_change_its_arrays():
    source = "def score(y, p, k):\n print('x' * 10**6); os.write(2, b'x'); y += 1; return k * y[0]"
    rows = part(source, k=3)
    assert [rows.score(Y + 1) for _ in "ab"] == [3 * (Y[0] + 1)] * 2


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return 1 / 0", "ZeroDivisionError: division by zero (score.py, line 2)"),
        ("return float('nan')", "it returned nan"),
        ("return abs(y - p)", "it returned ndarray, and not one number"),
        ("pass", "it returned NoneType"),
        ("sys.exit(3)", "SystemExit: 3"),
        ("return input()", "EOFError"),
        ("os._exit(7)", "crashed, with exit code 7"),
        ("os.abort()", "crashed (score.py, line 2)"),
        ("time.sleep(600)", "more than 0.3 s (score_seconds) (score.py, line 2)"),
        ("return 9 ** 9 ** 9 ** len(y)", "more than 0.3 s"),
    ],
)
def test_a_failure_is_named_and_the_next_call_works(body, cause):
    with pytest.raises(Failure) as failure:
        part(f"def score(y, p): {body}", limits=Limits(seconds=0.3)).score(Y + 1)
    assert cause in str(failure.value)
    assert part(MAE).score(Y + 1) == pytest.approx(1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_memory_is_limited():
    source = "def score(y, p): return len(bytes(8 * 10**8))"
    with pytest.raises(Failure, match=r"more than 0.5 GB \(score_memory_gb\)"):
        part(source, limits=Limits(gigabytes=0.5)).score(Y + 1)
    assert part(source).score(Y + 1) == 8e8


def test_calls_that_hang_hold_up_no_other(tmp_path):
    source = f"""def score(y, p):
    open({str(tmp_path)!r} + f"/{{os.getpid()}}", "w").close()
    while not os.path.exists({str(tmp_path / "go")!r}): time.sleep(0.02)
    return 5"""
    stuck = part(source, limits=Limits(seconds=60))
    with ThreadPoolExecutor() as threads:
        hanging = [threads.submit(stuck.score, Y + 1) for _ in range(workers.USUAL)]
        eventually(lambda: len(list(tmp_path.iterdir())) == workers.USUAL)
        assert part(MAE).score(Y + 2) == pytest.approx(2)
        assert not any(one.done() for one in hanging)
        (tmp_path / "go").touch()
    assert [one.result() for one in hanging] == [5] * workers.USUAL


def test_a_worker_that_was_killed_while_idle_costs_no_score():
    pid = part("def score(y, p): return os.getpid()").score(Y + 1)
    part(f"def score(y, p):\n if os.getpid() == {pid}: os._exit(1)\n return 0").score(Y + 1)
    assert part("def score(y, p): return os.getpid()").score(Y + 1) != pid


def test_a_worker_has_no_secrets_and_imports_nothing_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "handed_in.py").write_text("")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LABBOARD_ADMIN_TOKEN", "secret")
    workers._POOL.close()
    source = """def score(y, p):
    import importlib.util
    return "LABBOARD_ADMIN_TOKEN" in os.environ or bool(importlib.util.find_spec("handed_in"))"""
    assert part(source).score(Y + 1) == 0


def test_the_check_refuses_with_its_own_words_and_sees_no_labels():
    source = """seen = []
def score(y, p): seen.append(y); return 0
def check(p):
    if p[0] < 0: raise ValueError(f"Prices are not negative. {len(seen)}")
    if p[0] == 0: raise KeyError("a slip")"""
    rows = part(source)
    rows.score(Y + 1)
    calls.check(rows.task, np.ones(600))
    with pytest.raises(Refusal, match=r"Prices are not negative\. 0"):
        calls.check(rows.task, -np.ones(600))
    with pytest.raises(Failure, match="a slip"):
        calls.check(rows.task, np.zeros(600))


def test_a_script_that_does_not_load_refuses_no_file():
    with pytest.raises(Failure, match="ValueError: at the top"):
        calls.check(part("raise ValueError('at the top')").task, Y)


def test_intervals_are_close_to_those_of_the_built_in_metric():
    files = {f"g{i}": Y + RNG.normal(0, noise, 600) for i, noise in enumerate((1, 1.5, 3))}
    own = part(MAE)
    built_in = whole(Labels(Task(METRICS["mae"], 600), Y))
    found, expected = (judge(one, contenders(one, **files), []).entries for one in (own, built_in))
    for one, other in zip(found, expected, strict=True):
        assert (one.score, one.rank_low, one.rank_high) == (
            other.score,
            other.rank_low,
            other.rank_high,
        )
        width = other.score_high - other.score_low
        assert one.score_high - one.score_low == pytest.approx(width, rel=0.25)


def test_an_interval_stops_at_the_perfect_score():
    nearly = Y + (np.arange(600) == 0)
    rows = part(MAE)
    assert judge(rows, contenders(rows, otter=nearly), []).entries[0].score_low == 0


def test_a_poor_file_with_a_wild_value_gets_no_star():
    wild = Y + RNG.normal(0, 2, 600)
    wild[3] = 1e6
    rows = part("def score(y, p): return np.square(y - p).mean()")
    entries = judge(rows, contenders(rows, good=Y + RNG.normal(size=600), wild=wild), []).entries
    assert [one.tied_with_first for one in entries] == [True, False]


def test_a_file_that_fails_on_resamples_keeps_its_place_without_an_interval():
    source = """def score(y, p):
    if p.max() > 50 and len(set(y)) < len(y): raise KeyError
    return abs(y - p).mean()"""
    rows = part(source)
    entries = judge(rows, contenders(rows, odd=Y + 100, plain=Y + RNG.normal(size=600)), []).entries
    assert [(one.codename, one.rank, one.rank_low) for one in entries] == [
        ("plain", 1, 1),
        ("odd", 2, None),
    ]


def test_the_ladder_releases_a_clear_gain_and_a_repair_but_no_luck():
    rows = part(MAE)
    noise = RNG.normal(size=600)
    wild = Y + noise
    wild[0] = 1e6
    lucky = Y + noise * (np.arange(600) > 2)

    def is_released(new, best):
        both = (ladder.evidence(rows, p, rows.score(p)) for p in (new, best))
        return ladder.released(rows, *both)

    assert is_released(Y + 0.9 * noise, Y + noise)
    assert is_released(Y + noise, wild)
    assert not is_released(lucky, Y + noise)
    assert not is_released(Y + noise, Y + 0.9 * noise)
