"""Whether the first prompt holds every table of the gold query: python -m benchmarks.table_recall

No model is called. The public databases and dhis2 are loaded as schemas of one database, and then
dhis2 alone. Pass -v to list the misses, and --sources N to deal the schemas out to N sources.
"""

import asyncio
import json
import random
import re
import statistics
import sys
import time

from config.access import Rights
from config.settings import Settings
from tests.support.servers import private_postgres
from tests.support.shared import SHARED
from tools.sql.postgres.connection.database import Database
from tools.sql.postgres.parsing.parser import parse_one
from tools.sql.postgres.parsing.references import references
from tools.sql.postgres.source import PostgresSource
from tools.sql.schema.prompt_text import SchemaQuestion
from tools.sql.sources import NamedSource, Sources, cited
from tools.sql.sources.availability import Availability
from tools.sql.sources.prompt_text import SourcesPrompt

DATA = SHARED / "data" / "sql"
TARGET = 0.95
MAX_TOKENS = 7500  # the schema's share of the default budget
MAX_CHARS = 30_000
OTHER_CHARS = 2500  # the instructions and the tools' descriptions
SETS = {
    "English questions": "questions",
    "English follow-up turns": "followups_en",
    "Chinese follow-up turns": "followups_zh",
}
CHANGES = "After a question on another database"
# Model-labelled, before the picking was first run.
DHIS2 = {
    "How many organisation units are there at each level?": "organisationunit",
    "Which org units belong to the group Hospitals?": "organisationunit orgunitgroup "
    "orgunitgroupmembers",
    "How many tracked entity instances were registered last month?": "trackedentityinstance",
    "List the data elements in each data set": "dataelement dataset datasetelement",
    "Which users have never logged in?": "users",
    "Sum the data values by data element and period": "datavalue dataelement period",
    "How many stages does each program have?": "program programstage",
    "Which indicators are in each indicator group?": "indicator indicatorgroup "
    "indicatorgroupmembers",
    "Show the options of each option set": "optionset optionvalue",
    "Which user groups have the most members?": "usergroup usergroupmembers",
    "How many validation rules are there for each period type?": "validationrule periodtype",
    "Which dashboards have more than ten items?": "dashboard dashboard_items",
    "Who wrote the most interpretation comments?": "interpretationcomment userinfo",
    "Which categories make up each category combination?": "dataelementcategory categorycombo "
    "categorycombos_categories",
    "What authorities does each user role have?": "userrole userroleauthorities",
    "Which organizations completed their data set registrations late?": "organisationunit "
    "completedatasetregistration",
    "How many messages are in each conversation?": "messageconversation_messages",
    "Which program rules have no actions?": "programrule programruleaction",
    "How many enrollments does each program have?": "program programinstance",
    "Which health facilities opened in 2020?": "organisationunit",
}


def all_as_schemas():
    scripts = []
    for path in sorted((DATA / "databases").glob("*.sql")):
        script = re.sub(r"\bpublic\.", "", path.read_text("utf-8"))
        scripts.append(f"CREATE SCHEMA {path.stem}; SET search_path = {path.stem};\n{script}\n;")
    return "\n".join(scripts)


def conversations(name):
    """Each as its turns: the question, and the tables of each right query."""
    for line in (DATA / f"{name}.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        yield [
            (turn["question"], [tables_of(sql, case["db"]) for sql in turn["gold"]])
            for turn in case["turns"]
        ]


def changes_of_subject():
    """Each single question, after one about another database."""
    singles, rng = [turn for [turn] in conversations("questions")], random.Random(0)
    schemas = [min(golds[0]).partition(".")[0] for _, golds in singles]
    return [
        [rng.choice([one for one, its in zip(singles, schemas, strict=True) if its != own]), turn]
        for turn, own in zip(singles, schemas, strict=True)
    ]


def tables_of(sql, schema):
    return {f"{schema}.{name.name}" for _, name in references([parse_one(sql).tree]).relations}


async def as_sources(database, count):
    """The database's schemas, dealt out to so many sources, with their values read."""
    names = sorted((await PostgresSource(database, Rights()).schema()).by_schema)
    databases = {}
    for number in range(count):
        own = tuple(f"{name}.*" for name in names[number::count]) if count > 1 else None
        name = f"s{number}" if number else "main"
        each = databases[name] = NamedSource(name, PostgresSource(database, Rights(tables=own)))
        schema = await each.source.schema()
        while len((await each.prompt.values.value_sample(schema)).tables) < len(schema.tables):
            await asyncio.sleep(0.2)
    return Sources(Rights(), databases)


async def measure(url, sets, count=1):
    database = Database(Settings(database_url=url))
    sources = await as_sources(database, count)
    schema_prompt = SourcesPrompt(sources, Availability(sources))
    tables, cited_as = {}, {}
    for name, each in sources.databases.items():
        tables |= (own := (await each.source.schema()).by_source)
        cited_as |= {table: cited(name, table) for table in own}
    print(f"{len(tables)} tables in {count} source{'s' * (count > 1)}")
    recall = {}
    for title, cases in sets.items():
        hits, sizes, seconds = [], [], []
        for turns in cases:
            thread, subject = [], None
            for question, golds in turns:
                started = time.perf_counter()
                shown = await schema_prompt.describe(
                    [*thread, SchemaQuestion(text=question)], MAX_TOKENS, subject
                )
                text = shown.text
                seconds.append(time.perf_counter() - started)
                sizes.append(OTHER_CHARS + len(json.dumps([text, question], ensure_ascii=False)))
                missing = min(
                    ([t for t in g if not holds(text, tables[t])] for g in golds), key=len
                )
                if thread or title != CHANGES:
                    hits.append(not missing and sizes[-1] < MAX_CHARS)
                used = [cited_as[table] for table in sorted(golds[0])]
                thread.append(SchemaQuestion(text=question, used=used))
                subject = shown.subject.model_copy(update={"age": shown.subject.age + 1})
                if missing and "-v" in sys.argv:
                    print(f"    missed {', '.join(missing)}: {question}")
        recall[title] = statistics.mean(hits)
        print(
            f"  {title}: {sum(hits)} of {len(hits)} ({recall[title]:.1%}); characters: median "
            f"{statistics.median(sizes):,.0f}, most {max(sizes):,}; "
            f"median {statistics.median(seconds) * 1000:.0f} ms"
        )
    await database.close()
    return recall


def holds(text, table):
    line = next((each for each in text.splitlines() if f"TABLE {table.label} (" in each), "")
    return all(column.label in line for column in table.columns)


async def main():
    count = int(sys.argv[sys.argv.index("--sources") + 1]) if "--sources" in sys.argv else 1
    own = [[(question, [set(names.split())])] for question, names in DHIS2.items()]
    async with private_postgres() as server:
        sets = {title: conversations(name) for title, name in SETS.items()}
        sets[CHANGES] = changes_of_subject()
        recall = await measure(server.create_database(all_as_schemas()), sets, count)
        dhis2 = server.create_database((DATA / "databases" / "dhis2.sql").read_text("utf-8"))
        await measure(dhis2, {"dhis2 alone": own})
    return recall["English questions"] < TARGET


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
