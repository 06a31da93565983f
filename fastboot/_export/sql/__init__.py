"""A graph as one SELECT, in the SQL that SQLite, DuckDB and PostgreSQL have in common."""
