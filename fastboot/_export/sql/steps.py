"""Lay expressions out as a chain of subqueries, so that what is used twice is worked out once, as a column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from fastboot._export.sql.expressions import Expression

# PostgreSQL selects at most 1,664 columns, and SQLite 2,000.
MOST_COLUMNS = 1_600
# After so many new columns, those that are under way are finished before any others begin.
_BATCH = 600
# The stack of SQLite's parser has 100 places, and a level of nesting may take five.
_MOST_NESTED = 6
# An offset keeps SQLite and PostgreSQL from merging the steps, which would copy each column into all its uses.
# PostgreSQL expects few rows from a limit that it cannot foresee, and so does not spend minutes compiling the query.
FENCE = "LIMIT (SELECT 1000000000000000) OFFSET 0"
# PostgreSQL copies a step for each later one that nests it, but stores the rows of one that calls `random` instead.
# That is worth it after so many characters.
_STORING_FENCE, _MOST_NESTED_TEXT = (
    "LIMIT (SELECT 1000000000000000 WHERE random() IS NOT NULL) OFFSET 0",
    300_000,
)


class Steps:
    """The first step reads the table, as `t`. The last has a column for each of the `results`."""

    def __init__(self, results: Sequence[Expression]) -> None:
        order = list(operands_first(results))
        uses = Counter(operand for expression in order for operand in expression.operands)
        self.names: dict[Expression, str] = {}
        self._first: dict[Expression, int] = {}
        # For each expression: the columns that it reads, and how deeply it is nested above them.
        reads: dict[Expression, set[Expression]] = {}
        depths: dict[Expression, int] = {}
        earliest = 1
        for expression in order:
            inline = [operand for operand in expression.operands if operand not in self.names]
            columns = {operand for operand in expression.operands if operand in self.names}
            reads[expression] = columns.union(*(reads[operand] for operand in inline))
            depths[expression] = 1 + max((depths[operand] for operand in inline), default=0)
            if expression.is_first:
                self._first[expression] = 0
            elif uses[expression] > 1 or depths[expression] >= _MOST_NESTED or expression in results:
                self._first[expression] = max(
                    [earliest, *(self._first[read] + 1 for read in reads[expression])]
                )
            else:
                continue
            self.names[expression] = f"v{len(self.names)}"
            if not len(self.names) % _BATCH:
                earliest = max(self._first.values())
        self._last = dict.fromkeys(results, max(self._first.values()))
        for expression, step in self._first.items():
            for read in reads[expression]:
                self._last[read] = max(self._last.get(read, 0), step - 1)

    def columns(self) -> list[list[str]]:
        """Those that each step selects."""
        steps: list[list[str]] = [[] for _ in range(max(self._first.values()) + 1)]
        for expression, name in self.names.items():
            sql = self._sql(expression)
            # PostgreSQL would otherwise go on in exact decimals, slowly.
            sql = f"CAST({sql} AS DOUBLE PRECISION)" if expression.is_number else sql
            steps[self._first[expression]].append(f"\n  {sql} AS {name}")
            for step in range(self._first[expression] + 1, self._last[expression] + 1):
                steps[step].append(f" {name}")
        # A card that reads no column still has a row for each of the table's.
        return [step or [" 1 AS one"] for step in steps]

    def _sql(self, expression: Expression) -> str:
        return "".join(
            part if isinstance(part, str) else self.names.get(part) or self._sql(part)
            for part in expression.parts
        )


def chained(steps: list[list[str]], table: str, prefix: str) -> str:
    """A query for the last step's columns. No step's name, which begins with `prefix`, may be the table's."""
    source, tables, length = f"{table} AS t", [], 0
    for number, columns in enumerate(steps, 1):
        selected = ",".join(sorted(columns, key=lambda column: column.startswith("\n")))
        length, fence = length + len(selected), FENCE
        if length > _MOST_NESTED_TEXT:
            length, fence = 0, _STORING_FENCE
        tables.append(f"{prefix}{number} AS (SELECT{selected}\n  FROM {source} {fence})")
        source = f"{prefix}{number}"
    return "WITH " + ",\n".join(tables) + f"\nSELECT * FROM {source}"


def operands_first(results: Sequence[Expression]) -> Iterator[Expression]:
    """Depth first, so that one fit is finished before the next begins."""
    seen, stack = set[Expression](), [(result, False) for result in reversed(results)]
    while stack:
        expression, is_ready = stack.pop()
        if is_ready:
            yield expression
        elif expression not in seen:
            seen.add(expression)
            stack += [(expression, True), *((operand, False) for operand in reversed(expression.operands))]
