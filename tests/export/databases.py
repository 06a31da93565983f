"""SQLite, DuckDB and a PostgreSQL server of the tests' own, behind one class."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pytest

POSTGRES_TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "m": "INTERVAL", "M": "TIMESTAMP"}


class Database:
    def __init__(self, kind, connection):
        self.kind, self.connection = kind, connection

    def store(self, X, table="new", types=None):
        """In the types that each database's own route from a frame gives, or else in these `types`."""
        name = '"{}"'.format
        table_name = name(table.replace('"', '""'))
        self.connection.execute(f"DROP TABLE IF EXISTS {table_name}")
        if self.kind == "sqlite" and not types:
            days = {column: X[column] / pd.Timedelta(days=1) for column in X if X[column].dtype.kind == "m"}
            X.assign(**days).to_sql(table, self.connection, index=False)
        elif self.kind == "duckdb" and not types:
            self.connection.from_df(X).create(table_name)
        else:
            types = {column: _postgres_type(X[column].dtype) for column in X} | (types or {})
            columns = ", ".join(
                f"{name(column.replace(chr(34), chr(34) * 2))} {types[column]}" for column in X
            )
            self.connection.execute(f"CREATE TABLE {table_name} ({columns})")
            rows = X.astype(object).where(X.notna(), None).to_numpy().tolist()
            if self.kind == "postgres":
                with self.connection.cursor().copy(f"COPY {table_name} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
            else:
                self.connection.executemany(
                    f"INSERT INTO {table_name} VALUES ({', '.join('?' * X.shape[1])})", rows
                )

    def read(self, query):
        cursor = self.connection.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def _postgres_type(dtype):
    return "TIMESTAMPTZ" if getattr(dtype, "tz", None) else POSTGRES_TYPES.get(dtype.kind, "TEXT")


@contextlib.contextmanager
def connected(kind):
    with contextlib.ExitStack() as stack:
        if kind == "sqlite":
            connection = sqlite3.connect(":memory:")
        elif kind == "duckdb":
            connection = pytest.importorskip("duckdb").connect(config={"threads": 1})
        else:
            psycopg = pytest.importorskip("psycopg")
            folder = stack.enter_context(_postgres_server())
            connection = psycopg.connect(
                host=folder,
                port=5432,
                user="tester",
                dbname="postgres",
                autocommit=True,
                prepare_threshold=None,
            )
        yield Database(kind, stack.enter_context(contextlib.closing(connection)))


@contextlib.contextmanager
def _postgres_server():
    """Yield the folder of its socket. It listens on nothing else."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    if not found[0]:
        pytest.skip("PostgreSQL is not installed")
    programs = Path(found[0]).resolve().parent
    # It will not run as root. The folder is not pytest's, as a socket's path must be short.
    user = "nobody" if os.geteuid() == 0 else None
    with (
        tempfile.TemporaryDirectory(prefix="pg", dir="/tmp") as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        # PGHOSTADDR, for one, would send the client to another server.
        for name in [name for name in os.environ if name.startswith("PG")]:
            patch.delenv(name)
        if user:
            shutil.chown(folder, user)

        def run(program, *words):
            command = [programs / program, "-D", f"{folder}/data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        run("pg_ctl", "-l", "log", "-o", f"-k {folder} -p 5432 -c listen_addresses= -F", "--wait", "start")
        try:
            yield folder
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
