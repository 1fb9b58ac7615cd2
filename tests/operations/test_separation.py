"""The tests and the benchmarks can each be changed or deleted without the other."""

import ast

import pytest


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize(("folder", "other"), [("tests", "benchmarks"), ("benchmarks", "tests")])
def test_neither_imports_the_other(pytestconfig, folder, other):
    sources = (pytestconfig.rootpath / folder).rglob("*.py")
    imports = {path: set(imported_packages(path)) for path in sources}
    assert any(folder in packages for packages in imports.values())  # The search finds imports.
    assert [path for path, packages in imports.items() if other in packages] == []
