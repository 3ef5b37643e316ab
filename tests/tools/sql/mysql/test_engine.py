"""What is particular to MySQL and MariaDB. The contract suite has the rest."""

import asyncio
from contextlib import closing

import pytest

from config.access import Rights
from config.errors import SetupError
from config.settings import Settings
from tests.support.mysql import Admin, private_mysql
from tests.tools.sql.mysql.differential import compare
from tools.sql.errors import DatabaseUnavailable, QueryFailed, Refused
from tools.sql.mysql.engine import MySQLEngine
from tools.sql.source import ValidQuery

pytest_plugins = ["tests.support.mysql"]

SETUP = """
CREATE TABLE teams (id INT PRIMARY KEY, title VARCHAR(20) UNIQUE COMMENT 'As on the door');
CREATE TABLE people (
    ssn INT PRIMARY KEY, name VARCHAR(20) COMMENT 'Ordered by salary', salary INT, `奖金` INT,
    yearly INT AS (salary * 12), twice INT AS (yearly * 2), half INT AS (`奖金` / 2),
    team INT, level ENUM('junior', 'it''s'), doc JSON, seen TIMESTAMP NULL,
    FOREIGN KEY (team) REFERENCES teams (id)
);
SET time_zone = '+00:00';
INSERT INTO teams VALUES (1, 'Sales');
INSERT INTO people (ssn, name, salary, team, level, doc, seen)
    VALUES (7, 'Ann', 71001, 1, 'junior', '{"a": [1, 2]}', '2025-01-01 00:00:00');
CREATE FUNCTION gross(x INT) RETURNS INT DETERMINISTIC RETURN x * 2;
CREATE FUNCTION greet(x TEXT) RETURNS TEXT DETERMINISTIC BEGIN RETURN concat('Hi ', x); END;
CREATE FUNCTION top_pay() RETURNS INT READS SQL DATA RETURN (SELECT max(salary) FROM people);
CREATE FUNCTION meddle() RETURNS INT NO SQL BEGIN SET GLOBAL max_connections = 99; RETURN 1; END;
CREATE FUNCTION wrapped() RETURNS INT NO SQL RETURN meddle();
CREATE FUNCTION nvl2() RETURNS INT NO SQL RETURN meddle();
CREATE VIEW meddling AS SELECT wrapped() AS a;
CREATE VIEW meddling_again AS SELECT a FROM meddling;
CREATE VIEW sleeping AS SELECT sleep(1) AS a;
CREATE VIEW logins AS SELECT authentication_string FROM mysql.user;
CREATE VIEW doubled AS SELECT gross(id) AS a FROM teams;
CREATE VIEW titles AS SELECT title FROM teams;
CREATE VIEW best AS SELECT top_pay() AS a;
"""
ANALYTICS = [
    "SELECT date_format(seen, '%Y-%m'), count(*), sum(salary)/ 3 FROM people GROUP BY 1",
    "SELECT timestampdiff(DAY, seen, '2025-02-01') a, seen + INTERVAL 1 MONTH b FROM people",
    "SELECT extract(YEAR_MONTH FROM seen) a, date_sub(date(seen), INTERVAL 2 WEEK) b FROM people",
    "SELECT cast(salary AS DECIMAL(9)) a, cast(ssn AS CHAR) b, convert(ssn, SIGNED) c FROM people",
    "SELECT group_concat(DISTINCT name ORDER BY name DESC SEPARATOR '; ') a FROM people",
    "SELECT json_unquote(json_extract(doc, '$.a[0]')) a, json_object('k', name) b FROM people",
    "SELECT j.x FROM people, JSON_TABLE(doc, '$.a[*]' COLUMNS (x INT PATH '$')) j",
    "SELECT sum(ssn) OVER (ORDER BY seen ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) a FROM people",
    "SELECT team, count(*) a FROM people GROUP BY team WITH ROLLUP",
    "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT i FROM n",
    "(SELECT id FROM teams) UNION (SELECT ssn FROM people) ORDER BY id DESC LIMIT 1, 1",
    "SELECT if(name LIKE 'A%' AND name NOT REGEXP '^B', left(name, 1), 'it\\'s') a FROM people",
    "SELECT trim(LEADING 'A' FROM name) a, 7 DIV 2 b, 7 MOD 2 c, 1 <=> NULL d FROM people",
    "SELECT p.name, t.title FROM people p LEFT JOIN teams t ON t.id = team WHERE NOT ssn IN (1)",
    "SELECT substring_index(name, 'n', 1) 名字, name COLLATE utf8mb4_bin AS 'the name' FROM people",
    "SELECT position('n' IN name) a, year(curdate()) > 0 b, current_date > seen c FROM people",
    "SELECT 1 AS a FROM DUAL WHERE \"x\" = 'x' AND 2 > ALL (SELECT id FROM teams)",
]
MYSQL_ONLY = [
    "SELECT json_length(doc->'$.a') a, doc->>'$.a[1]' b, 1 MEMBER OF (doc->'$.a') c FROM people",
    "SELECT x.a FROM teams t, LATERAL (SELECT t.id + 1 AS a) x",
]
HIDING = Rights(hidden_columns=("people.salary", "people.ssn", "people.奖金"))


@pytest.fixture(scope="module")
def database(mysql):
    name = mysql.create_database(SETUP)
    yield name
    mysql.execute(f"DROP DATABASE {name}")


@pytest.fixture
async def connect(mysql, database):
    engines = []

    def connect(rights=None, url=None, **settings):
        engines.append(MySQLEngine(url or mysql.url(database), Settings(**settings)))
        return engines[-1].source(rights or Rights())

    yield connect
    for engine in engines:
        await engine.close()


async def run(source, sql):
    return await source.execute(await source.validate(sql), max_cost=1e9)


async def allowed(source, queries):
    passed = []
    for sql in queries:
        try:
            await source.validate(sql)
            passed.append(sql)
        except QueryFailed:
            pass
    return passed


async def test_analytics_give_what_the_server_gives_and_also_work_as_views(
    mysql, database, connect
):
    source, queries = connect(), ANALYTICS + ([] if mysql.is_mariadb else MYSQL_ONLY)
    with closing(mysql.connect(database)) as connection, connection.cursor() as cursor:
        for number, sql in enumerate(queries):
            cursor.execute(f"CREATE VIEW analytics_{number} AS {sql}")
        await source.schema(max_age=0)
        for number, sql in enumerate(queries):
            count, result = cursor.execute(sql), await run(source, sql)
            assert [each.name for each in result.columns] == [
                each[0] for each in cursor.description
            ]
            assert len(result.rows) == count
            assert (await run(source, f"SELECT * FROM analytics_{number}")).rows == result.rows


async def test_text_that_the_server_would_read_differently_is_refused(connect):
    queries = [
        "SELECT 1 /*! , sleep(1) */",
        "SELECT 1 /*M! , sleep(1) */",
        "SELECT /*+ MAX_EXECUTION_TIME(0) */ 1",
        "SELECT 1--sleep(1)",
        "SELECT 'a\\'', sleep(1) -- '",
        "SELECT 1 /* /* */, sleep(1) /* */",
        "SELECT `sleep`(1)",
        "SELECT sleep/**/(1)",
        "SELECT 1e0INTO @a",
        "SELECT @@datadir",
        "SELECT 1 FROM teams WHERE id IN (TABLE mysql.user)",
        "SELECT * FROM information_schema.processlist",
        "SELECT * FROM sys.version",
        'SELECT "title" FROM teams',
        "SELECT title || '!' FROM teams",
    ]
    source = connect()
    assert await allowed(source, queries) == []
    assert (await run(source, "SELECT '/*! x */' # sleep(1)\n, 2 -- @a")).rows == (
        ("/*! x */", "2"),
    )


async def test_stored_functions_and_views_are_read_through(database, connect):
    source = connect()
    calls = ["meddle()", f"{database}.MEDDLE ()", "wrapped()", "nvl2()", "sys.version_major()"]
    views = ["meddling", "meddling_again", "sleeping", "logins"]
    queries = [f"SELECT {each}" for each in calls] + [f"SELECT * FROM {each}" for each in views]
    assert await allowed(source, queries) == []
    result = await run(source, "SELECT gross(a), greet('Bo'), top_pay() FROM doubled")
    assert result.rows == (("4", "Hi Bo", "71001"),)
    assert "meddling" not in (await source.schema()).by_source
    assert any(f"{database}.meddling " in each for each in await source.rule_problems())
    assert await allowed(connect(Rights(tables=views)), queries) == []


async def test_hidden_columns_through_mysqls_own_features(connect):
    columns = ["yearly", "twice", "half", "_rowid", "top_pay()", "SQL_CACHE salary", "sálary"]
    queries = [f"SELECT {each} FROM people" for each in columns] + [
        "SELECT a FROM best",
        "SELECT name FROM people FORCE INDEX (PRIMARY)",
        "SELECT name FROM people NATURAL JOIN (SELECT 'salary') x",
        "SELECT (SELECT 1 FROM (SELECT 1 AS salary) x HAVING salary > 5) FROM people",
        "(SELECT name FROM people) ORDER BY salary",
    ]
    assert await allowed(connect(HIDING), queries) == []


async def test_the_schema_is_narrowed(connect):
    described = (await connect(HIDING).schema()).by_source["people"].describe()
    assert "REFERENCES teams(id)" in described and "ENUM('junior', 'it''s')" in described
    assert not any(word in described for word in ("salary", "ssn", "yearly", "PRIMARY"))
    rights = Rights(tables=("people",), send_rows_to_model=False)
    described = (await connect(rights).schema()).by_source["people"].describe()
    assert "teams" not in described and "junior" not in described


async def test_no_generated_query_is_wrongly_allowed(mysql):
    if mysql.is_mariadb:
        pytest.skip("some of the generated queries crash MariaDB 10.11")
    outcomes = await compare(mysql, 600, seed=1)
    assert outcomes["allowed", "denied"] == []
    assert len(outcomes["allowed", "granted"]) > 100 < len(outcomes["refused", "denied"])


async def test_the_session_is_read_only_without_the_guard(connect):
    for sql in ("DELETE FROM people", "CREATE TABLE made (a INT)", "SELECT 1; DROP TABLE people"):
        with pytest.raises(QueryFailed, match=r"READ ONLY|syntax"):
            await connect().execute(ValidQuery(sql, ()))


async def test_an_account_that_only_reads(mysql, database, connect):
    url = mysql.url(database, mysql.create_login(f"SELECT ON {database}.*"))
    source = connect(url=url)
    assert await source.write_rights() is None
    assert "granted" in await connect().write_rights()
    with pytest.raises(Refused, match="SHOW VIEW"):
        await source.validate("SELECT title FROM titles")
    listing = connect(Rights(tables=("titles",)), url=url)
    assert (await run(listing, "SELECT title FROM titles")).rows == (("Sales",),)


async def test_a_profile_with_a_role_runs_nothing(connect):
    source = connect(Rights(role="analyst"))
    with pytest.raises(DatabaseUnavailable, match="Remove `role`"):
        await source.validate("SELECT 1")
    assert "analyst" in (await source.rule_problems())[0]


async def test_an_error_quotes_no_value_when_rows_are_kept_from_the_model(connect):
    sql = "SELECT salary * 9223372036854775807 FROM people WHERE ssn = 7"
    with pytest.raises(QueryFailed, match="withheld"):
        await run(connect(Rights(send_rows_to_model=False)), sql)


async def test_the_time_zone_and_binary_values(connect):
    source = connect(file={"timezone": "Asia/Shanghai"})
    result = await run(source, "SELECT seen, unhex('00FF') FROM people")
    assert result.rows == (("2025-01-01 08:00:00", "0x00FF"),)


async def test_a_zone_that_the_server_does_not_know_is_an_error_and_not_null(connect):
    source, sql = connect(), "SELECT count(*) FROM people WHERE convert_tz(seen, '+00:00', {}) > 0"
    with pytest.raises(QueryFailed, match="does not know the time zone 'Europe/Atlantis'"):
        await run(source, sql.format("'Europe/Atlantis'"))
    assert (await run(source, sql.format("'+09:00'"))).rows == (("1",),)


async def test_urls_that_were_written_for_other_drivers(mysql, database, connect):
    login = mysql.create_login(f"SELECT ON {database}.*")
    url, (user, password) = mysql.url(database, login), login.split(":")
    jdbc = f"{url.replace(f'{login}@', '')}?user={user}&password={password}&serverTimezone=UTC"
    encrypted = {
        f"{jdbc}&useSSL=false&allowPublicKeyRetrieval=true": False,
        f"{jdbc}&useSSL=true&verifyServerCertificate=false": True,
        f"{jdbc}&useSSL=false&sslMode=REQUIRED": True,
        f"{url}?sslmode=require&reconnect=true&charset=utf8": True,
    }
    for each, expected in encrypted.items():
        if not (expected and mysql.is_mariadb):  # It has no certificate of its own before 11.4.
            status = ValidQuery("SHOW SESSION STATUS LIKE 'Ssl_cipher'", ())
            assert bool((await connect(url=each).execute(status)).rows[0][1]) == expected
    for option in ("sslaccept=strict", "ssl_verify_cert=true", "tls=true"):
        with pytest.raises(DatabaseUnavailable, match="TLS"):
            await connect(url=f"{url}?{option}").ping()
    with pytest.raises(SetupError, match="unknown option"):
        connect(url=f"{url}?ssl=perhaps")
    mysql.execute(f"ALTER USER {user} PASSWORD EXPIRE")
    with pytest.raises(DatabaseUnavailable, match="expired"):
        await connect(url=url).ping()


async def test_group_concat_is_never_cut_silently(connect):
    sql = "SELECT length(group_concat(repeat('x', 5000))) FROM teams"
    assert (await run(connect(), sql)).rows == (("5000",),)
    with pytest.raises(QueryFailed, match="incomplete"):
        await run(connect(sql_max_bytes=2000), sql)


async def test_errors_never_hold_the_password(mysql, database, connect):
    for url in (mysql.url(database, "nobody:hunter2"), mysql.url("missing")):
        with pytest.raises(DatabaseUnavailable, match=r"login|database does not exist") as error:
            await connect(url=url).ping()
        assert "hunter2" not in str(error.value)
    for rest in ("hunter2/x@localhost/db", "a@localhost/db?hunter2=1", "a@localhost:hunter2/db"):
        with pytest.raises(SetupError) as error:
            MySQLEngine(f"mysql://me:{rest}", Settings())
        assert "hunter2" not in str(error.value)


async def test_tls_a_hostile_sql_mode_and_a_restart(connect):
    async with private_mysql() as server:
        admin = Admin(server.url)
        url = admin.url(admin.create_database())
        admin.execute("SET GLOBAL sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'")
        source = connect(url=f"{url}?ssl-ca={server.folder}/data/ca.pem", sql_pool_size=2)
        results = await asyncio.gather(*(run(source, r"""SELECT "a", 'b\''""") for _ in range(6)))
        assert {result.rows for result in results} == {(("a", "b'"),)}
        sessions = admin.execute(
            "SELECT db FROM information_schema.processlist WHERE db IS NOT NULL"
        )
        assert len(sessions) == 2
        with pytest.raises(DatabaseUnavailable, match="TLS"):
            await connect(url=f"{url}?ssl-mode=verify_identity").ping()

        await connect(
            url=f"mysql://root:{server.password}@/?unix_socket={server.folder}/socket"
        ).ping()

        await server.kill()
        with pytest.raises(DatabaseUnavailable, match="does not answer"):
            await source.ping()
        await server.start()
        assert (await run(source, "SELECT 1")).rows == (("1",),)
