import pytest

from tools.sql.errors import QueryFailed, Refused

MUSIC = """
CREATE TYPE mood AS ENUM ('calm', 'wild');
CREATE TABLE "Singer" ("Singer_ID" int PRIMARY KEY, "Name" text, "Age" int, tags int[], mood mood);
CREATE TABLE stadium (id int PRIMARY KEY, name text, capacity int);
CREATE TABLE concert (id int PRIMARY KEY, stadium_id int REFERENCES stadium,
    "Singer_ID" int REFERENCES "Singer");
CREATE TABLE "Order Details" ("Unit Price" int, "order" int, "销量(件)" int);
CREATE TABLE "Twin" ("Ab" int, "AB" int); CREATE TABLE "TWIN" ();
CREATE TABLE road (id int, miles int, start int REFERENCES stadium, finish int REFERENCES stadium);
CREATE TABLE town (town_name text, county text);
CREATE TABLE shop (id int, rent int, town_name text, stadium_id int REFERENCES stadium);
CREATE TABLE "user" (id int);
CREATE SCHEMA "Old"; CREATE TABLE "Old".songs (title text);
CREATE VIEW "Activity" AS SELECT query FROM pg_stat_activity;
INSERT INTO "Singer" VALUES (1, 'Name', 30);
"""
REPAIRS = {
    "SELECT Name FROM singer WHERE name = 'Name' -- singer": (
        """SELECT "Name" FROM "Singer" WHERE "Name" = 'Name' -- singer"""
    ),
    "SELECT '歌手', Singer.age FROM Singer;": """SELECT '歌手', "Singer"."Age" FROM "Singer";""",
    'SELECT "NAME" FROM "Stadium"': "SELECT name FROM stadium",
    "SELECT s.name, t.name FROM singer s, stadium t": (
        'SELECT s."Name", t.name FROM "Singer" s, stadium t'
    ),
    "SELECT Name AS name FROM singer ORDER BY name": (
        'SELECT "Name" AS name FROM "Singer" ORDER BY name'
    ),
    'SELECT 1 AS "Total" ORDER BY total': 'SELECT 1 AS "Total" ORDER BY "Total"',
    "SELECT `name`, '`a`' FROM `singer`": """SELECT "Name", '`a`' FROM "Singer\"""",
    "SELECT s.[Age], tags[1] AS [First Tag] FROM [singer] s": (
        'SELECT s."Age", tags[1] AS "First Tag" FROM "Singer" s'
    ),
    "SELECT sum(unit price), max(order) FROM Order Details": (
        'SELECT sum("Unit Price"), max("order") FROM "Order Details"'
    ),
    "SELECT Unit Price FROM 'order details'": 'SELECT "Unit Price" FROM "Order Details"',
    "SELECT title FROM old.Songs": 'SELECT title FROM "Old".songs',
    'SELECT title FROM "Old.songs"': 'SELECT title FROM "Old".songs',
    'SELECT "t.name" FROM stadium t': 'SELECT "t".name FROM stadium t',
    "SELECT 1 FROM concert JOIN singer USING (singer_id)": (
        'SELECT 1 FROM concert JOIN "Singer" USING ("Singer_ID")'
    ),
    "WITH s AS (SELECT age FROM singer) SELECT age FROM s": (
        'WITH s AS (SELECT "Age" FROM "Singer") SELECT "Age" FROM s'
    ),
    # Other databases' forms
    "SELECT Year(curdate()), ifnull(capacity, round(1.5::float, 1)) FROM stadium LIMIT 1, 2": (
        "SELECT EXTRACT(YEAR FROM CURRENT_DATE), "
        "COALESCE(capacity, round((1.5::float)::numeric, 1)) FROM stadium LIMIT 2 OFFSET 1"
    ),
    "SELECT DATE_SUB(now(), INTERVAL 7 DAY)": "SELECT (now() - INTERVAL '7 day')",
    "SELECT date_sub(current_date, 1 + 2)": "SELECT (current_date - (1 + 2))",
    "SELECT date_sub(now(), INTERVAL 1 QUARTER)": "SELECT (now() - (1 * INTERVAL '3 month'))",
    "SELECT now() - INTERVAL 2 QUARTER": "SELECT now() - (2 * INTERVAL '3 month')",
    "SELECT current_date()": "SELECT CURRENT_DATE",
    "```sql\nSELECT age FROM singer\n```": 'SELECT "Age" FROM "Singer"',
    "```SELECT '```'```": "SELECT '```'",
}
HINTS = {
    # Repairing any of these would take a guess at what was meant.
    "SELECT rent FROM shops": "nearest tables: shop",
    "SELECT c.capacity FROM concert c, stadium s": "The column is s.capacity",
    "SELECT stadium.name FROM stadium s": "s.name",
    "SELECT id + 1 AS n FROM stadium WHERE n * 2 > 1": "Repeat its expression",
    "SELECT id FROM stadium a JOIN stadium b ON a.id = b.id": "a.id or b.id",
    "SELECT name FROM concert c JOIN stadium s ON s.id = c.stadium_id GROUP BY c.stadium_id": (
        "GROUP BY or inside"
    ),
    "SELECT capacity FROM concert": "JOIN stadium ON stadium.id = concert.stadium_id",
    "SELECT stadium, count(*) FROM concert c GROUP BY stadium": "stadium has the column name",
    "SELECT 1 FROM concert c JOIN stadium s ON c.moved_to = s.id": "only if it means what was",
    "SELECT 1 FROM singer a LEFT JOIN stadium s ON a.stadium_id = s.id": "JOIN concert ON",
    'SELECT 1 FROM stadium WHERE name = "King\'s"': "single quotes: 'King''s'",
    "SELECT round(1234567.9::real, 1)": "x::numeric",
    "SELECT round(name, 1) FROM stadium": "x::numeric",
    "SELECT date_sub(current_date, current_date)": "INTERVAL",
    # Other mistakes
    "TABLE twin": 'nearest tables: "T',
    'SELECT ab FROM "Twin"': '"Twin"."Ab" or "Twin"."AB"',
    "TABLE singers": 'nearest tables: "Singer"',
    "TABLE songs": 'nearest tables: "Old".songs',
    "SELECT capacty FROM stadium": "nearest columns: capacity",
    "SELECT count(*), max(capacity) FROM singer s": (
        "stadium has the column capacity. To reach it: "
        'JOIN concert ON concert."Singer_ID" = s."Singer_ID" '
        "JOIN stadium ON stadium.id = concert.stadium_id."
    ),
    "SELECT string_agg(name, ',') FROM stadium WHERE rent > 1": "shop has the column rent",
    "TABLE concert ORDER BY capacity": "stadium has the column capacity",
    "SELECT * FROM shop JOIN stadium USING (id) WHERE county = ''": "town has the column county",
    "SELECT 1 FROM concert c JOIN stadium s ON (s.stadium_id) = c.stadium_id": "One way from",
    "SELECT stadium_name FROM road": "stadium has the column name",  # by which of its two keys?
    "SELECT rent FROM concert": "shop has the column rent",  # they only share a stadium
    "SELECT 1 FROM concert c JOIN stadium s ON s.name = c.venue": (
        "JOIN stadium s ON s.id = c.stadium_id"
    ),
    "SELECT county, count(*) FROM shop": "JOIN town ON town.town_name = shop.town_name",
    "SELECT miles, start FROM concert": "in another table. Columns: road",
    "SELECT (SELECT c.capacity FROM concert c) FROM stadium s": "The column is s.capacity",
    "SELECT stadium.name FROM road": "stadium is not in FROM",
    "SELECT id FROM stadium a LEFT JOIN stadium b ON a.id = b.id": "a.id or b.id",
    "SELECT name FROM concert c JOIN stadium s ON s.capacity = c.id GROUP BY c.id": "GROUP BY or",
    'SELECT 1 FROM stadium WHERE name = "capacty"': "nearest columns: capacity",
    "SELECT n + 1 AS n FROM stadium": "Repeat its expression",
    "SELECT round(name, name) FROM stadium": "x::numeric",
    "SELECT id FROM concert c, stadium s": "c.id or s.id",
    'SELECT 1 FROM stadium WHERE name IN ("Wembley")': "single quotes: 'Wembley'",
    "SELECT dayofweek(now())": "EXTRACT",
    "SELECT TOP 1 name FROM stadium": "LIMIT n",
    "SELECT name, count(*) FROM stadium": "GROUP BY or inside",
    "SELECT 1 FROM singer WHERE mood = 'Calm'": "'calm', 'wild'",
    "SELECT name FROM stadium WHERE": "the end of the query",
}


@pytest.fixture(scope="module")
def music_url(postgres):
    return postgres.create_database(MUSIC)


@pytest.fixture
def client(connect, music_url):
    return connect(music_url)


async def test_the_sql_that_is_stored_is_the_corrected_sql(client):
    assert {sql: (await client.result(sql)).sql for sql in REPAIRS} == REPAIRS
    reply = await client.call("SELECT age FROM singer")
    assert reply.content.endswith('(Corrected to: "Singer", "Age".)')
    assert reply.artifact["sources"] == ["Singer"]


async def test_a_valid_query_is_left_alone(client):
    for sql in ('SELECT name FROM "Singer", stadium', "SELECT count(*) FROM user"):
        assert (await client.result(sql)).sql == sql
    assert 'again with "user"' in (await client.call("SELECT count(*) FROM user")).content


async def test_a_division_of_integers_is_pointed_out(client):
    for ratio in ("max(capacity) / count(*)", "100 * sum(CASE WHEN id > 1 THEN 1 END) / sum(id)"):
        reply = await client.call(f"SELECT '率', {ratio} FROM stadium")
        assert f"SELECT '率', {ratio.replace('/', '* 1.0 /')} FROM stadium" in reply.content
    for fine in ("capacity / 10", "capacity * 1.0 / id", "capacity::numeric / id", "'a/b'"):
        assert "Caution" not in (await client.call(f"SELECT {fine} FROM stadium")).content


async def test_a_corrected_query_meets_the_guard(client):
    for sql in ("TABLE activity", "SELECT `pg_sleep`(0)", "DELETE FROM [Singer]"):
        with pytest.raises(Refused):
            await client.call(sql)


async def test_errors_say_what_to_write_instead(client):
    for sql, hint in HINTS.items():
        with pytest.raises(QueryFailed) as caught:
            await client.call(sql)
        assert hint in str(caught.value), sql


async def test_any_damage_to_a_query_ends_in_rows_or_a_plain_error(client):
    outcomes = set()
    for sql in REPAIRS:
        for cut in range(1, len(sql), 7):
            try:
                outcomes.add((await client.call(sql[:cut] + sql[cut + 2 :])).status)
            except QueryFailed:
                outcomes.add("failed")
    assert outcomes == {"success", "failed"}
