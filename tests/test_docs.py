"""The manual's examples run, its links lead somewhere, and its reference has every public package."""

import re
import shlex
from pathlib import Path

import pytest

import fastboot as fb

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page):
    """Each with its language. Those marked `console` are commands, and are run too."""
    text = page.read_text(encoding="utf-8")
    return re.findall(r"^```(python|console)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run_commands(example, cli):
    for line in example.replace("\\\n", " ").splitlines():
        command, _, path = line.removeprefix("$ fastboot-nn ").partition(" > ")
        status, out, err = cli(*shlex.split(command))
        assert status == 0, err
        if path:
            Path(path).write_text(out, encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, cli):
    import matplotlib.pyplot as plt

    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for language, example in examples(page):
        if language == "console":
            run_commands(example, cli)
        else:
            exec(compile(example, str(page), "exec"), namespace)
    plt.close("all")


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_reference_lists_every_public_package():
    text = (ROOT / "docs" / "reference" / "index.rst").read_text(encoding="utf-8")
    packages = {name for name in fb.__all__ if isinstance(getattr(fb, name), type(fb))}
    assert set(re.findall(r"^   fastboot\.(\w+)$", text, re.MULTILINE)) == packages | {"estimators"}
