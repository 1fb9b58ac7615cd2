"""Files from R are read, and refusals speak R to them."""

import pytest

from tests.scoring.read.tasks import P, notes, refusal, task_of, values

BINARY = task_of("log_loss", ("no", "yes"))
PETS = task_of("accuracy", ("cat", "dog"))
SETUP = """
p <- c(0.5, 0.25, 0.75, 0.125)
both <- cbind(yes = p, no = 1 - p)
pets <- factor(c("dog", "cat", "cat", "dog"))
"""


def written(rscript, folder, calls):
    lines = [call.replace("FILE", f'"{at}"') for at, call in enumerate(calls)]
    rscript(SETUP + "\n".join(lines), folder)
    return [(folder / str(at)).read_bytes() for at in range(len(calls))]


def test_what_r_writes_is_read(rscript, tmp_path):
    calls = [
        f"{write}({what}, FILE, row.names = {names})"
        for what in ("p", "both", "unname(both[, 2:1])", "pets")
        for write in ("write.csv", "write.csv2", "write.table")
        for names in ("TRUE", "FALSE")
    ]
    calls += ["saveRDS(p, FILE)", "saveRDS(data.frame(both), FILE)", "saveRDS(pets, FILE)"]
    for call, data in zip(calls, written(rscript, tmp_path, calls), strict=True):
        task, expected = (PETS, [1, 0, 0, 1]) if "pets" in call else (BINARY, P)
        assert values(data, task) == expected, call


def test_refusals_speak_r(rscript, tmp_path):
    cases = {
        "write.csv(qlogis(p), FILE)": (BINARY, 'type = "response"'),
        "saveRDS(qlogis(p), FILE)": (BINARY, 'type = "response"'),
        "write.csv(data.frame(p)[4:1, , drop = FALSE], FILE)": (BINARY, "row.names = FALSE"),
        "write.csv(data.frame(id = 1:4, p = c(0, NA, 0, 0)), FILE, row.names = FALSE)": (
            BINARY,
            "first at row 2.",
        ),
        "write.csv(as.numeric(pets), FILE)": (PETS, "as.character"),
        "write.csv(p, FILE, row.names = FALSE)": (PETS, 'type = "class"'),
    }
    for (task, advice), data in zip(cases.values(), written(rscript, tmp_path, cases), strict=True):
        message = refusal(data, task)
        assert advice in message
        assert "predict_proba" not in message and "at index" not in message


@pytest.mark.parametrize(("name", "advice"), [(".pred_yes", "predict(fit"), ("p", "predict_proba")])
def test_notes_speak_the_language_of_the_file(name, advice):
    assert advice in notes({name: [0, 1, 1, 0]}, BINARY)
