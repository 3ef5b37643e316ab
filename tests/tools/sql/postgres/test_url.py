import pytest
from psycopg2.extensions import parse_dsn

from config.errors import SetupError
from tests.support.service import settings_from
from tools.sql.postgres.connection.url import main_dsn

BASE = "postgresql://me:hunter?2@db:6543/shop"


@pytest.mark.parametrize(
    ("url", "more"),
    [
        (f"{BASE}?pgbouncer=true", {}),
        (f"{BASE}?schema=public&sslmode=require&connection_limit=1&", {"sslmode": "require"}),
        (f"{BASE}?supa=base-pooler.x&options=-c%20a%3Db", {"options": "-c a=b"}),
        (f"jdbc:{BASE}?prepareThreshold=0&ssl=true", {"sslmode": "require"}),
        (BASE.replace("://", "+asyncpg://"), {}),
    ],
)
def test_other_tools_harmless_parameters_are_ignored(url, more):
    parts = {"user": "me", "password": "hunter?2", "host": "db", "port": "6543", "dbname": "shop"}
    assert parse_dsn(main_dsn(settings_from({"DATABASE_URL": url}))) == parts | more


@pytest.mark.parametrize(
    ("query", "told"),
    [
        ("sslmod=require", "'sslmod'"),
        ("pgbouncer=true&sslaccept=strict", "'sslaccept'"),
        ("schema=sales", "search_path"),
        ("options=-c a=b", "'options'"),
        ("password=a&hunter2=b", "has a parameter"),
    ],
)
def test_any_other_parameter_is_named_and_the_password_is_not(query, told):
    with pytest.raises(SetupError) as caught:
        settings_from({"DATABASE_URL": f"{BASE}?{query}"})
    assert told in str(caught.value)
    assert "hunter" not in str(caught.value) and "password" not in str(caught.value).lower()
