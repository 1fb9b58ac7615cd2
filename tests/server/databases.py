"""A mark for tests whose result cannot depend on the kind of database."""

import pytest

sqlite_only = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)
