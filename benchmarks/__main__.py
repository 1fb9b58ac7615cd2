"""python -m benchmarks [sqlite] [postgresql] [NAME...]: by default, everything on both."""

import sys
from contextlib import ExitStack, closing

from benchmarks import commands, growth, traffic
from tests.postgres import Postgres

BENCHMARKS = [
    *(traffic.uploads, traffic.reads, traffic.rush),
    *(commands.offline, commands.publishing, commands.instructor),
    *(growth.groups, growth.rows, growth.stored),
]
DATABASES = ["sqlite", "postgresql"]

asked = set(sys.argv[1:])
if unknown := asked - {*DATABASES, *(benchmark.__name__ for benchmark in BENCHMARKS)}:
    sys.exit(f"Unknown: {unknown}. Known: {DATABASES + [b.__name__ for b in BENCHMARKS]}")
for name in [name for name in DATABASES if name in asked] or DATABASES:
    with ExitStack() as stack:
        print(f"\n| {name} | Labboard | floor | ratio |\n| --- | --- | --- | --- |")
        cluster = name == "postgresql" and stack.enter_context(closing(Postgres(durable=True)))
        for benchmark in [b for b in BENCHMARKS if b.__name__ in asked] or BENCHMARKS:
            if cluster and benchmark is commands.offline:
                continue  # it has no database
            benchmark(cluster.new_database if cluster else lambda: None)
