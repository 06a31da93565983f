"""The rules of docs/architecture.md that `lint-imports` cannot state."""

import ast
import re
from collections import Counter
from pathlib import Path

import fastboot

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
        elif isinstance(node, ast.Assign):
            yield from (name.id for name in node.targets if isinstance(name, ast.Name))


def test_no_two_types_have_one_name():
    types = Counter(name for tree in TREES.values() for name in defined(tree) if re.match("[A-Z][a-z]", name))
    assert [name for name, count in types.items() if count > 1] == []


def test_the_architecture_page_names_what_exists():
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text(encoding="utf-8")
    walk = page[page.index("## One call of `tune`") : page.index("## Kernels")]
    known = {
        node.name
        for tree in TREES.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
    }
    named = {name for text in re.findall(r"`([A-Z]\w+[\w.]*|\w+(?=\(\)))", walk) for name in text.split(".")}
    assert len(named) > 30
    assert named - known == set()
