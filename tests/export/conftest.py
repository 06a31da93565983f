import pytest

from tests.export.databases import connected


@pytest.fixture(scope="package", params=["sqlite", "duckdb", "postgres"])
def database(request):
    with connected(request.param) as database:
        yield database
