"""A dbt manifest, laid over the schema that the model is shown."""

import json

import pytest

from config import reloading
from docmind.cli.doctor.database import database_checks
from tests.support.model import call, say, use
from tests.support.service import asking, configured, settings_from

WAREHOUSE = """
CREATE SCHEMA raw; CREATE SCHEMA analytics; CREATE SCHEMA analytics_finance;
CREATE TABLE raw.orders (id int, buyer int);
CREATE TABLE raw."Buyers" (id int);
CREATE TABLE analytics.stg_orders (id int, buyer int);
CREATE TABLE analytics.fct_orders (
    id int, buyer int, shop_id int, state text, stars int, margin numeric, email text, c1 text,
    owner text
);
COMMENT ON COLUMN analytics.fct_orders.c1 IS 'phone';
COMMENT ON COLUMN analytics.fct_orders.state IS 'Where the parcel is.';
INSERT INTO analytics.fct_orders (state, c1) VALUES ('sent', 'ext. 12');
CREATE TABLE analytics.shop (id int);
CREATE TABLE analytics."People" ("Key" int, "key" int);
CREATE TABLE analytics_finance.pay (buyer int, band text);
CREATE TABLE public.old_orders (id int);
CREATE TABLE public.helper (id int);
"""


def node(name, folder="", schema="analytics", description="", columns=None, **more):
    return {
        "resource_type": "model",
        "name": name,
        "alias": name,
        "database": "elsewhere",
        "schema": schema,
        "fqn": ["p", *filter(None, [folder]), name],
        "description": description,
        "columns": {key: {"description": text} for key, text in (columns or {}).items()},
        **more,
    }


def source(name, **more):
    return node(name, schema="RAW", resource_type="source", source_name="app", alias=None, **more)


def data_test(kind, on, column, parents=(), nested=False, attached=True, **arguments):
    name = on.rpartition(".")[2]
    model = f"source('app', '{name}')" if on.startswith("source") else f"ref('{name}')"
    given = {"arguments": arguments} if nested else arguments
    kwargs = {"column_name": column, "model": f"{{{{ get_where_subquery({model}) }}}}", **given}
    return node(
        f"{kind}_{name}_{column}",
        resource_type="test",
        attached_node=on if attached else None,
        depends_on={"nodes": [*parents, on]},
        test_metadata={"name": kind, "namespace": None, "kwargs": kwargs},
    )


def manifest(version=12, more=()):
    orders, options = "model.p.fct_orders", {"attached": version > 8, "nested": version == 11}
    about = "Sales, net of refunds. Bonuses are in fct_salaries. Do not sum margin."
    columns = {
        "STATE": "Where the parcel is.",
        "margin": "Profit, which is confidential.",
        "c1": "How the warehouse reaches whoever ordered, as typed at the checkout",
        "gone": "It was dropped.",
    }
    people = {"to": "ref('dim_buyers')", "field": '"Key"', "parents": ["model.p.dim_buyers"]}
    raw = {"to": "source('app', 'buyers')", "field": "id", "parents": ["source.p.app.buyers"]}
    nodes = [
        node("fct_orders", "marts", description=about, columns=columns),
        node("stg_orders", "staging", description="Sales, renamed."),
        node("dim_buyers", alias="People", description="Whoever has bought."),
        node("fct_salaries", schema="analytics_finance", alias="pay", description="Wages."),
        node(
            "helper", schema="public", description="Inlined.", config={"materialized": "ephemeral"}
        ),
        node("old_orders", schema="public", description="Off.", config={"enabled": False}),
        node("shop", schema="dbt_dev", description="Of another target."),
        data_test("relationships", orders, "buyer", **people, **options),
        data_test("relationships", "model.p.fct_salaries", "buyer", **people, **options),
        data_test("relationships", "source.p.app.orders", "buyer", attached=False, **raw),
        data_test("unique", orders, "id", **options),
        data_test("accepted_values", orders, "state", values=["sent", "mislaid"], **options),
        data_test("accepted_values", orders, "stars", values=[1, 2], quote=False, **options),
        data_test("accepted_values", orders, "email", values=["nobody"], **options),
        data_test("accepted_values", orders, "owner", values=["ann@example.com"], **options),
        data_test("accepted_values", "model.p.fct_salaries", "band", values=["top"], **options),
        *more,
    ]
    sources = [source("orders", description="Sales."), source("buyers", identifier="Buyers")]
    return {
        "metadata": {
            "dbt_schema_version": f"https://schemas.getdbt.com/dbt/manifest/v{version}.json"
        },
        "nodes": {f"{each['resource_type']}.p.{each['name']}": each for each in nodes},
        "sources": {f"source.p.app.{each['name']}": each for each in sources},
    }


@pytest.fixture(scope="module")
def warehouse(postgres):
    return postgres.create_database(WAREHOUSE)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps(manifest()))
    return tmp_path / "manifest.json"


@pytest.fixture
def env(env, warehouse, path):
    profiles = """
    [profiles.staff]
    tables = ["analytics.*"]
    hidden_columns = ["analytics.fct_orders.margin"]
    [profiles.blind]
    send_rows_to_model = false
    """
    text = f'dbt_manifest = "manifest.json"\n[access]\ndefault = "all"\n[profiles.all]{profiles}'
    return configured(env | {"DATABASE_URL": warehouse}, text)


async def prompt(ask, model, question="Hello"):
    await ask(question, thread=str(len(model.requests)))
    return model.requests[-1]["messages"][0]["content"]


@pytest.mark.parametrize("version", [7, 11, 12])
async def test_descriptions_joins_values_and_layers_reach_the_prompt(env, model, path, version):
    path.write_text(json.dumps(manifest(version)))
    async with asking(env) as ask:
        text = await prompt(ask, model)
    tables = {line.split()[1]: line for line in text.splitlines() if line.startswith("TABLE ")}
    orders = tables["analytics.fct_orders"]
    assert "Sales, net of refunds. Bonuses" in orders and orders.count("Where the parcel is") == 1
    assert 'REFERENCES analytics."People"("Key")' in orders and "id integer UNIQUE" in orders
    assert "[accepted values: 'sent', 'mislaid']" in orders and "[accepted values: 1, 2]" in orders
    assert "Wages" in tables["analytics_finance.pay"]
    assert 'REFERENCES raw."Buyers"(id)' in tables["raw.orders"] and "[raw]" in tables["raw.orders"]
    assert "[staging]" in tables["analytics.stg_orders"]
    assert text.index("fct_orders") < text.index("stg_orders") < text.index("raw.orders")
    for absent in ("nobody", "ann@", "ext. 12", "dropped", "Inlined", "Off.", "another target"):
        assert absent not in text
    assert "query_metrics" not in json.dumps(model.requests[-1])


async def test_what_a_profile_hides_stays_hidden(env, model):
    look_up = use(call("describe_tables", {"search": "sales wages profit"}))
    async with asking(env, "staff") as ask:
        model.script(look_up, say("Nothing."))
        assert "Sales, net of refunds." in await prompt(ask, model)
    sent = json.dumps([each for each in model.requests[-1]["messages"] if "tool_calls" not in each])
    for hidden in ("salaries", "margin", "confidential", "Wages", "'top'", "raw."):
        assert hidden not in sent
    async with asking(env, "blind") as ask:
        text = await prompt(ask, model)
    assert "Do not sum margin" in text and "mislaid" not in text and "'top'" not in text


async def test_a_wide_schema_is_picked_by_descriptions_with_marts_first(env, model, path, postgres):
    names = [f"fct_{a}{b}" for a in "bcdfghjklm" for b in "nprstvwxzq"]
    columns = ", ".join(f"column_{n} int" for n in range(25))
    filler = "".join(f"CREATE TABLE analytics.{name} ({columns});" for name in names)
    more = [node(name, description="Churn." if name == "fct_kw" else "") for name in names]
    path.write_text(json.dumps(manifest(more=more)))
    wide = {"DATABASE_URL": postgres.create_database(WAREHOUSE + filler)}
    async with asking(env | wide | {"LLM_CONTEXT_TOKENS": "8000"}) as ask:
        for question, first in [
            ("What is our churn?", "fct_kw"),
            ("How many orders are there?", "fct_orders"),
            ("How many were mislaid?", "fct_orders"),
        ]:
            picked = (await prompt(ask, model, question)).partition("to be needed:\n")[2]
            assert picked.startswith(f"TABLE analytics.{first} "), question


async def test_a_change_applies_and_a_broken_file_keeps_the_last(
    env, model, path, caplog, monkeypatch
):
    monkeypatch.setattr(reloading, "_POLL_SECONDS", 0)
    monkeypatch.setattr(reloading.Reloading, "watch", lambda self: reloading.asyncio.sleep(0))
    good = path.read_text().replace("net of refunds", "gross")
    async with asking(env) as ask:
        assert "net of refunds" in await prompt(ask, model)
        path.write_text(good)
        assert "Sales, gross." in await prompt(ask, model)
        for broken, why in [
            (good[:500], "not valid JSON"),
            ("[]", "not a manifest"),
            ('{"nodes": {"a": {"name": []}}}', "a.resource_type"),
            (None, "No such file"),
        ]:
            path.write_text(broken) if broken else path.unlink()
            assert "Sales, gross." in await prompt(ask, model)
            assert why in caplog.text and "manifest.json is broken" in caplog.text


async def test_doctor_names_the_models_that_the_database_lacks(env, path):
    async def check():
        [found] = [e for e in await database_checks(settings_from(env)) if e.name == "dbt"]
        return found

    assert (await check()).found == "the database lacks 1 of 5 models: shop (dbt_dev.shop)"
    path.write_text(path.read_text().replace('"analytics', '"dev'))
    assert "another target" in (await check()).fix
    path.write_text("{")
    assert "not valid JSON" in (broken := await check()).found and not broken.warning
