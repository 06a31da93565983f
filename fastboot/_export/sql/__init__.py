"""A graph as one SELECT, in the SQL that SQLite, DuckDB and PostgreSQL have in common."""

from fastboot._export.sql.expressions import Expression, Scalar, formula, literal, name, quoted
from fastboot._export.sql.query import ScoredTable, coded_columns, label
from fastboot._export.sql.steps import FENCE
