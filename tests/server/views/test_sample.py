from dataclasses import replace

import pytest

from scoring.metrics import METRICS
from scoring.task import Task
from server.views import sample

TEXT = replace(METRICS["mse"], takes="text")
CLUSTERS = replace(METRICS["accuracy"], of_clusters=True)


@pytest.mark.parametrize(
    ("task", "lines"),
    [
        (Task(METRICS["mse"], 2), "prediction\n12.5"),
        (Task(METRICS["log_loss"], 2, ("0", "1"), ("9", "7")), "id,prediction\n<id>,0.73"),
        (Task(METRICS["log_loss"], 2, ("a, b", "c", "d")), '"a, b",c,d\n0.7,0.2,0.1'),
        (Task(METRICS["f1"], 2, ("no", "yes"), targets=("sick",)), "sick\nyes"),
        (Task(CLUSTERS, 2, ("setosa", "virginica")), "prediction\n2"),
        (Task(TEXT, 2, ids=("9", "7"), id_names=("",)), "id,prediction\n<id>,your text"),
        (
            Task(METRICS["mse"], 2, id_names=("country", "year"), targets=("warmth", "damp")),
            "country,year,warmth,damp\n<country>,<year>,12.5,12.5",
        ),
        (
            Task(METRICS["log_loss"], 2, tuple("0123456789")),
            "0,1,2,3,4,5,…,9\n0.7,0.2,0.1,0,0,0,…,0",
        ),
    ],
)
def test_the_first_lines_name_the_columns_and_hold_no_id(task, lines):
    assert sample.first_lines(task) == lines
