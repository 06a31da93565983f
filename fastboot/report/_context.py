"""What every page says about where its result came from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fastboot import _primitives
from fastboot._data import DATE, DURATION
from fastboot._version import __version__
from fastboot.assessment import Facts
from fastboot.report._page import Page

if TYPE_CHECKING:
    from fastboot.tables import Table

_MOST_LISTED = 60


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
        "Left out": listed(f"{name} ({why})" for name, why in table.left_out.items()),
    }


@dataclass(frozen=True)
class Context:
    table: Table | None
    command: str | None
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, result: Any, table: Table | None, command: str | None, warnings: Iterable[str]) -> Context:
        from fastboot.tables import Table

        if not isinstance(table, Table | None):
            raise TypeError(f"table must be what read_table returns, got a {type(table).__name__}")
        if not isinstance(command, str | None):
            raise TypeError(f"command must be text, got {command!r}")
        if table is not None and getattr(result, "n_rows", table.n_rows) != table.n_rows:
            raise ValueError(f"table has {table.n_rows:,} rows, but the result is of {result.n_rows:,}")
        further = [warnings] if isinstance(warnings, str) else map(str, warnings)
        texts = [*getattr(table, "warnings", ()), *getattr(result, "warnings", ()), *further]
        return cls(table, command, tuple(dict.fromkeys(texts)))

    def new_page(self, title: str) -> Page:
        from fastboot.tables import example_table

        if self.table is None:
            return Page(title)
        page = Page(f"{title} for {self.table.target}, from {self.table.source}")
        if self.table.source == example_table(1).source:
            page.paragraph(
                "This table is the simulated example. It describes no real people or loans.", "notice"
            )
        return page

    def announce_warnings(self, page: Page) -> None:
        """They are listed near the end, but a reader who stops at the verdict must know of them."""
        if count := len(self.warnings):
            some = "the warning" if count == 1 else f"the {count} warnings"
            page.paragraph(f"Read {some} near the end of this page before you rely on this.", "notice")

    def add_rows(self, page: Page, n_rows: int, classes: dict[Any, int] | None, more: dict[str, Any]) -> None:
        page.heading("What was read")
        page.paragraph(
            "Check this against what you know of the table: a column of the wrong type, or one that is only "
            "known after the outcome, makes every figure above misleading.",
            "guide",
        )
        counts = sorted((classes or {}).items(), key=lambda item: -item[1])
        shares = listed(f"{label}: {count:,} ({100 * count / n_rows:.3g}%)" for label, count in counts)
        source = {"Source": self.table.source, "Target": self.table.target} if self.table else {}
        facts = {"Rows": f"{n_rows:,}", "Classes": shares or "none; the target is a quantity", **more}
        page.facts(source | facts | (_table_facts(self.table) if self.table else {}))

    def add_facts(self, page: Page, result: Facts, more: dict[str, Any]) -> None:
        """The last parts of the page of a result that judges a learner."""
        page.heading("What was assessed")
        page.facts({**more, "Resampling": result._schemes_in_words})
        positive = None if result.positive is None else str(result.positive)
        self.add_rows(
            page, result.n_rows, result.classes, {"Positive class": positive, **copies_fact(result.n_copies)}
        )
        self.add_ending(page, result.seed)

    def add_ending(self, page: Page, seed: int | None) -> None:
        """`seed` is None for a result that involves no chance and no training."""
        if self.warnings or seed is not None:
            page.heading("Warnings")
            if self.warnings:
                page.items(self.warnings)
            else:
                page.paragraph("None.")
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
