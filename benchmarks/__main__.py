"""python -m benchmarks [sqlite] [postgresql] [NAME...]: by default, everything on both."""

import sys

from benchmarks import commands, competitions, databases, deadline, growth, people, traffic

BENCHMARKS = {
    "uploads": traffic.uploads,
    "reads": traffic.reads,
    "rush": traffic.rush,
    "deadline": deadline.busy,
    "offline": commands.offline,
    "publishing": commands.publishing,
    "metrics": competitions.metrics,
    "formats": competitions.formats,
    "people": people.term,
    "instructor": commands.instructor,
    "groups": growth.groups,
    "rows": growth.rows,
    "stored": growth.stored,
}
DATABASES = {"sqlite": databases.sqlite, "postgresql": databases.postgresql}


def main(asked):
    known = [*DATABASES, *BENCHMARKS]
    unknown = set(asked) - set(known)
    if unknown:
        sys.exit(f"Unknown: {unknown}. Known: {known}")
    for database in _chosen(DATABASES, asked):
        print(f"\n| {database} | Labboard | floor | ratio |\n| --- | --- | --- | --- |")
        with DATABASES[database]() as new_database:
            for name in _chosen(BENCHMARKS, asked):
                # Offline scoring has no database, so it is timed only once.
                if name != "offline" or database == "sqlite":
                    BENCHMARKS[name](new_database)


def _chosen(names, asked):
    return [name for name in names if name in asked] or list(names)


if __name__ == "__main__":
    main(sys.argv[1:])
