"""What every page says about where its result came from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastboot import _primitives
from fastboot._data import DATE, DURATION
from fastboot._text import Serious, counted, sentence, serious_first
from fastboot._version import __version__
from fastboot.assessment import Facts
from fastboot.exceptions import InputError, InputTypeError
from fastboot.report._page import Page

if TYPE_CHECKING:
    from fastboot.tables import Table

_MOST_LISTED = 60
# More would push the rest of a page's first screen off it.
_FIRST_WARNINGS = 3


def listed(items: Iterable[Any]) -> str:
    texts = list(map(str, items))
    rest = f" and {len(texts) - _MOST_LISTED:,} more" if len(texts) > _MOST_LISTED else ""
    return ", ".join(texts[:_MOST_LISTED]) + rest


def copies_fact(n_copies: int) -> dict[str, Any]:
    return {"Copies": f"{n_copies:,} rows are copies of others" if n_copies else None}


def _table_facts(table: Table) -> dict[str, Any]:
    read = table.to_dict()
    return {
        "Rows dropped": f"{table.n_dropped:,}, for a missing target" if table.n_dropped else "none",
        "Numeric columns": listed(name for name, kind in read["columns"].items() if kind == "numeric"),
        "Categorical columns": listed(
            name for name, kind in read["columns"].items() if kind == "categorical"
        ),
        "Dates and durations": listed(
            name for name, kind in read["columns"].items() if kind in (DATE, DURATION)
        ),
        "Missing cells": f"{read['n_missing_cells']:,}",
        "Groups": read["n_groups"] and f"{read['n_groups']:,}, by {table.group_column}",
    }


@dataclass(frozen=True)
class Context:
    """`folder` is where the command writes the page, and any model."""

    table: Table | None
    command: str | None
    warnings: tuple[str, ...]
    folder: Path | None

    @classmethod
    def of(
        cls,
        result: Any,
        table: Table | None,
        command: str | None,
        warnings: Iterable[str],
        folder: Path | None,
    ) -> Context:
        from fastboot.tables import Table

        if not isinstance(table, Table | None):
            raise InputTypeError(f"table must be what read_table returns, got a {type(table).__name__}")
        if not isinstance(command, str | None):
            raise InputTypeError(f"command must be text, got {command!r}")
        if table is not None and getattr(result, "n_rows", table.n_rows) != table.n_rows:
            raise InputError(f"table has {table.n_rows:,} rows, but the result is of {result.n_rows:,}")
        further = [warnings] if isinstance(warnings, str) else map(str, warnings)
        texts = [*getattr(table, "warnings", ()), *getattr(result, "warnings", ()), *further]
        return cls(table, command, tuple(serious_first(texts)), folder)

    def new_page(self, title: str, n_rows: int | None = None) -> Page:
        from fastboot.tables import example_table

        page = Page(title if self.table is None else f"{title} for {self.table.target}")
        parts = [] if n_rows is None else [counted(n_rows, "row")]
        if self.table is not None and self.table.source == example_table(1).source:
            parts.append("the simulated example, which describes no real people or loans")
        elif self.table is not None:
            parts.append(self.table.source)
        if parts:
            page.paragraph(f"From {' of '.join(parts)}", "subtitle")
        for text in self.warnings:
            if isinstance(text, Serious):
                page.paragraph(f"Warning: {sentence(text)}", "notice grave")
        return page

    @property
    def _minor_warnings(self) -> list[str]:
        return [text for text in self.warnings if not isinstance(text, Serious)]

    @property
    def _first_warnings(self) -> list[str]:
        texts = [f"Warning: {sentence(text)}" for text in self._minor_warnings[:_FIRST_WARNINGS]]
        n_more = len(self._minor_warnings) - len(texts)
        return texts + [f"Read the {counted(n_more, 'further warning')} below as well."] * (n_more > 0)

    def add_verdict(self, page: Page, verdict: str) -> None:
        """A reader who stops at the verdict must know of the warnings, so they follow it."""
        page.paragraph(verdict, "verdict")
        for text in self._first_warnings:
            page.paragraph(text, "notice")

    def answer_cautions(self, page: Page, cautions: Iterable[str]) -> None:
        page.answer("What should I be careful of?", " ".join(cautions), notices=self._first_warnings)

    def add_other_warnings(self, page: Page) -> None:
        if others := self._minor_warnings[_FIRST_WARNINGS:]:
            page.subheading("Further warnings")
            for text in others:
                page.paragraph(sentence(text), "notice")

    def add_rows(self, page: Page, n_rows: int, classes: dict[Any, int] | None, more: dict[str, Any]) -> None:
        page.subheading("What was read")
        page.paragraph(
            "Check this against what you know of the table: a column of the wrong type, or one that is only "
            "known after the outcome, makes every figure on this page misleading.",
            "guide",
        )
        counts = sorted((classes or {}).items(), key=lambda item: -item[1])
        shares = listed(f"{label}: {count:,} ({100 * count / n_rows:.3g}%)" for label, count in counts)
        source = {"Source": self.table.source, "Target": self.table.target} if self.table else {}
        facts = {"Rows": f"{n_rows:,}", "Classes": shares or "none; the target is a quantity", **more}
        page.facts(source | facts | (_table_facts(self.table) if self.table else {}))

    def left_out_fact(self, by_the_job: dict[str, str]) -> dict[str, Any]:
        left_out = (self.table.left_out if self.table else {}) | by_the_job
        return {"Left out": listed(f"{name} ({why})" for name, why in left_out.items())}

    def add_facts(self, page: Page, result: Facts, more: dict[str, Any]) -> None:
        """The last parts of the page of a result that judges a learner."""
        page.heading("What was assessed")
        page.facts({**more, "Resampling": result._schemes_in_words})
        positive = None if result.positive is None else str(result.positive)
        self.add_rows(
            page,
            result.n_rows,
            result.classes,
            {
                "Positive class": positive,
                **copies_fact(result.n_copies),
                **self.left_out_fact(result.left_out),
            },
        )
        self.add_ending(page, result.seed)

    def add_ending(self, page: Page, seed: int | None) -> None:
        self.add_other_warnings(page)
        self.add_reproduction(page, seed)

    def add_reproduction(self, page: Page, seed: int | None) -> None:
        """`seed` is None for a result that involves no chance and no training."""
        page.heading("Reproduce it")
        if self.command:
            page.code(self.command)
        if seed is None:
            page.paragraph(f"Written by fastboot {__version__}.")
            return
        page.paragraph(
            f"Seed {seed}. Written by fastboot {__version__}, on its {_primitives.variant} kernels."
        )
        page.paragraph(
            "The same rows, settings, seed, version and kernels give the same figures on any number of threads. "
            "Another seed shows how much of the result is owed to the resampling.",
            "guide",
        )
