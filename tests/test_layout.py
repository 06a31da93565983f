"""The rules of docs/architecture.md that `lint-imports` cannot state."""

import ast
import re
from collections import Counter
from pathlib import Path

import fastboot

ROOT = Path(__file__).parents[1]
PACKAGE = Path(fastboot.__file__).parent
TREES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}


def test_a_subpackage_is_reached_only_through_its_init():
    reached = [
        f"{path}: {node.module}"
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        and len(parts := node.module.split(".")) > 2
        and parts[0] == "fastboot"
        and parts[1] != path.parts[0]
    ]
    assert reached == []


def defined(tree):
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.AnnAssign):
            yield node.target.id
        elif isinstance(node, ast.Assign):
            yield from (name.id for name in node.targets if isinstance(name, ast.Name))


def test_no_two_types_have_one_name():
    types = Counter(name for tree in TREES.values() for name in defined(tree) if re.match("[A-Z][a-z]", name))
    assert [name for name, count in types.items() if count > 1] == []


def test_the_architecture_page_names_what_exists():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    walk = page[page.index("## One call of `tune`") : page.index("## Kernels")]
    known = {
        node.name
        for tree in TREES.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
    }
    known |= {name for tree in TREES.values() for name in defined(tree)}
    kernels = (ROOT / "src_c").rglob("*.pxi")
    known |= {name for path in kernels for name in re.findall(r"cdef class (\w+)", path.read_text("utf-8"))}
    named = {name for text in re.findall(r"`([A-Z]\w+[\w.]*|\w+(?=\(\)))", walk) for name in text.split(".")}
    assert len(named) > 30
    assert named - known == set()


def test_the_architecture_page_names_files_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`([\w/]+\.(?:py|pxi|pyi|h))`", page)) - {"_outcomes/quantile.py"}
    files = [
        path.as_posix()
        for folder in (PACKAGE, ROOT / "src_c", ROOT / "tests")
        for path in folder.rglob("*.*")
    ]
    assert len(named) > 20
    assert [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []


def compares_the_task(node):
    names = ("classification", "regression", "CLASSIFICATION", "REGRESSION")
    sides = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
    return any(getattr(side, "value", None) in names or getattr(side, "id", None) in names for side in sides)


def is_a_test_of_family(node):
    is_test = isinstance(node, ast.Call) and getattr(node.func, "id", None) == "isinstance"
    return is_test and re.search(r"Family|Ensemble|Boosting|\bNetworks\b", ast.unparse(node.args[1]))


def test_no_job_asks_for_the_task_or_the_family():
    """What is left out settles the task from the arguments, or is one of the two protocols."""
    exempt = {"_outcomes", "_families", "_data", "tables", "measures", "requirements.py"}
    asked = [
        f"{path}:{node.lineno}"
        for path, tree in TREES.items()
        for node in ast.walk(tree)
        if exempt.isdisjoint(path.parts) and (compares_the_task(node) or is_a_test_of_family(node))
    ]
    assert asked == []
