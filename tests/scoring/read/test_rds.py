import csv
import struct

import numpy as np
import pytest

from tests.scoring.read.samples import (
    count_refused_when_damaged,
    opened,
    refusal_of,
    table_in,
    zip_of,
)

# R writes each of these with write.csv() too.
AS_IN_CSV = {
    "mixed": """data.frame(
        id = 1:3, count = c(4L, NA, -1L), p = c(0.25, NA, 1), flag = c(TRUE, NA, FALSE),
        word = c("Zoë", NA, "a, b"), kind = factor(c("dog", NA, "cat"), c("dog", "cat", "eel")),
        day = as.Date(c("2026-01-31", NA, "1900-01-01")),
        at = as.POSIXct(c("2026-01-31 10:20:30", NA, "2026-07-01 00:00:00"), "America/Denver"))""",
    "sequences": "data.frame(id = 5:7, b = 3:1, c = as.numeric(1:3), d = as.character(7:9))",
    "sorted": "data.frame(p = sort(c(0.5, 0.25)), text = as.character(c(0.1 + 0.2, NA)))",
    "latin1": 'data.frame(word = iconv("Zoë", "UTF-8", "latin1"))',
    "renumbered": "frame[order(frame$p), ]",
    "tibble": 'structure(frame, class = c("tbl_df", "tbl", "data.frame"))',
    "data_table": """structure(frame, class = c("data.table", "data.frame"),
        .internal.selfref = new("externalptr"))""",
    "matrix_column": "within(frame, prob <- cbind(cat = 1:3, dog = 4:6))",
    "one_column_matrix": "within(frame, prob <- cbind(s0 = 1:3))",
    "column_names": "cbind(cat = c(0.25, 0.5), dog = c(0.75, 0.5))",
    "factor": 'factor(c("1", "0", "1"))',
    "words": 'c("cat", "dog")',
    "word_matrix": 'matrix(c("a", "b", "c", "d"), 2)',
}
WITH_ROW_NAMES = {
    "shuffled": "frame[c(3, 1, 2), ]",
    "named_rows": 'data.frame(p = 1:2, row.names = c("b", "a"))',
    "named_vector": "c(b = 0.25, a = 0.5)",
    "named_factor": 'factor(c(b = "cat", a = "dog"))',
    "dimnames": 'matrix(1:4, 2, dimnames = list(c("b", "a"), c("cat", "dog")))',
    "only_row_names": 'matrix(1:4, 2, dimnames = list(c("b", "a"), NULL))',
}
OTHERS = {
    "thirds": "c(1/3, 0.1 + 0.2, NA, 5e-324)",
    "thirds_frame": "data.frame(p = c(1/3, 0.1 + 0.2, 5e-324, 2^53))",
    "integers": "c(1L, NA)",
    "logicals": "c(TRUE, FALSE, NA)",
    "sequence": "3:1",
    "matrix": "matrix(1:6 / 8, 3)",
    "predicted": "predict(lm(dist ~ speed, cars), cars[c(9, 2), ])",
    "one_dimension": 'tapply(c(1, 2), c("b", "a"), mean)',
    "integer64": """data.frame(id = I(structure(class = "integer64",
        readBin(as.raw(c(1, 0, 0, 0, 0, 0, 0, 64, rep(0, 7), 128)), "double", 2, endian = "little")
    )))""",
    "lists": 'data.frame(id = 1:3, top = I(list(c(3, 1), NULL, c("a", "b"))))',
    "bare_lists": "list(3:1, 7)",
    "nested_extra": "within(frame, extra <- list(list(1), list(2), list(3)))",
    "nested_answer": "data.frame(id = 1, answer = I(list(list(1))))",
    "model": "lm(dist ~ speed, cars)",
    "named_list": "list(fit = 1:2, se = 3:4)",
    "null": "NULL",
    "empty": "frame[0, ]",
    "environment": "new.env()",
    "bytecode": "compiler::cmpfun(function(x) x + 1)",
    "deep": "Reduce(function(inner, step) list(inner), 1:2000, 1)",
    "long_sequence": "1:2e9",
    "long_strings": "as.character(1:2e6)",
    "many_sequences": "lapply(1:100, function(n) 1:90000)",
    "long_levels": 'factor(rep(strrep("x", 1e5), 1000))',
    "wide": 'matrix("a", 1, 2001)',
    "nulls": 'vector("list", 5000)',
    "zeros": "numeric(1e6)",
}
SCRIPT = """
frame <- data.frame(id = c(7, 3, 5), p = c(0.25, 0.5, 0.75))
keep <- function(name, value, ...) {
    saveRDS(value, name)
    if (...length()) write.csv(value, paste0(name, ".csv"), na = "", ...)
}
for (way in c("gzip", "bzip2", "xz")) saveRDS(frame, way, compress = way)
saveRDS(frame, "uncompressed", compress = FALSE)
saveRDS(frame, "version_2", version = 2)
saveRDS(frame, "ascii", ascii = TRUE)
save(frame, file = "workspace")
"""


@pytest.fixture(scope="module")
def saved(rscript, tmp_path_factory):
    """The files that R wrote, by their names."""
    folder = tmp_path_factory.mktemp("r")
    lines = [SCRIPT]
    lines += [f'keep("{name}", {code}, row.names = FALSE)' for name, code in AS_IN_CSV.items()]
    lines += [f'keep("{name}", {code}, row.names = TRUE)' for name, code in WITH_ROW_NAMES.items()]
    lines += [f'keep("{name}", {code})' for name, code in OTHERS.items()]
    lines += ['for (name in c("mixed", "sequences", "lists", "dimnames"))']
    lines += ['saveRDS(readRDS(name), paste0(name, ".raw"), compress = FALSE)']
    rscript("\n".join(lines), folder)
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", [*AS_IN_CSV, *WITH_ROW_NAMES])
def test_cells_are_what_r_writes_to_csv(saved, name):
    rows = csv.reader(saved[f"{name}.csv"].decode().splitlines())
    assert table_in(saved[name]) == [(name, cells) for name, *cells in zip(*rows, strict=True)]


@pytest.mark.parametrize("way", ["gzip", "bzip2", "xz", "uncompressed", "version_2"])
def test_every_compression_is_read_and_so_is_a_zip_of_it(saved, way):
    for data in saved[way], zip_of({"pred_otter.rds": saved[way]}):
        assert table_in(data) == [("id", ["7", "3", "5"]), ("p", ["0.25", "0.5", "0.75"])]
        assert opened(data).from_r
        assert not opened(data).is_the_file


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("thirds", [1 / 3, 0.1 + 0.2, np.nan, 5e-324]),
        ("integers", [1, np.nan]),
        ("logicals", [1, 0, np.nan]),
        ("sequence", [3, 2, 1]),
        ("matrix", [[0.125, 0.5], [0.25, 0.625], [0.375, 0.75]]),
    ],
)
def test_bare_numbers_give_an_array(saved, name, values):
    np.testing.assert_array_equal(
        opened(saved[name]).content + 0, np.array(values, float), strict=True
    )


def test_a_frames_numbers_are_exactly_those_that_were_saved(saved):
    [(_, cells)] = table_in(saved["thirds_frame"])
    assert list(map(float, cells)) == [1 / 3, 0.1 + 0.2, 5e-324, 2**53]


@pytest.mark.parametrize(
    ("name", "at", "column"),
    [
        ("predicted", 0, ("", ["9", "2"])),
        ("one_dimension", 0, ("", ["a", "b"])),
        ("integer64", 0, ("id", [str(2**62 + 1), ""])),
        ("lists", 1, ("top", ["3 1", "", "a b"])),
        ("bare_lists", 0, ("x", ["3 2 1", "7"])),
        ("nested_extra", 2, ("extra", ["", "", ""])),
    ],
)
def test_other_columns_become_text(saved, name, at, column):
    assert table_in(saved[name])[at] == column


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("workspace", "from R's save() or save.image(). Save the one object instead: saveRDS("),
        ("ascii", "with no other arguments"),
        ("model", "predict()"),
        ("named_list", "a list of 'fit', 'se'"),
        ("null", "NULL"),
        ("empty", "empty"),
        ("nested_answer", "unlist()"),
        ("environment", "an environment"),
        ("bytecode", "a function"),
        ("deep", "nested too deeply"),
    ],
)
def test_what_is_no_table_is_refused_in_rs_words(saved, name, advice):
    assert advice in refusal_of(saved[name]).message


@pytest.mark.parametrize(
    "name",
    ["long_sequence", "long_strings", "many_sequences", "long_levels", "wide", "nulls", "zeros"],
)
def test_a_small_file_that_stands_for_a_huge_one_is_refused(saved, name):
    assert len(saved[name]) < 20_000
    assert refusal_of(saved[name]).code == "too_large"


@pytest.mark.parametrize("kind", [10, 13, 14, 16, 19])
def test_a_claimed_length_is_not_trusted(kind):
    def claiming(length):
        return b"X\n" + struct.pack(">5i", 2, 0x40202, 0x20300, kind, length) + bytes(8)

    assert refusal_of(claiming(2**31 - 1)).code == "too_large"
    assert "damaged" in refusal_of(claiming(1000)).message
    assert "damaged" in refusal_of(claiming(-1)).message


@pytest.mark.parametrize("name", ["mixed", "sequences", "lists", "dimnames"])
def test_a_damaged_file_is_refused(saved, name):
    data = saved[f"{name}.raw"]
    for end in range(6, len(data)):
        assert "damaged or cut off" in refusal_of(data[:end]).message
    assert "damaged" in refusal_of(data + b"\0").message
    assert count_refused_when_damaged(data) > 100
