from docmind.cli.doctor.access import access_checks
from tests.support.service import configured, settings_from
from tools.sql.engines import Engines

RULES = """
[profiles.staff]
tables = ["sales_data"]
documents = ["handbook/**", "**/a.md"]
send_rows_to_model = false
[profiles.offline]
disabled_tools = ["query_sql_database"]
[profiles.typos]
tables = ["sales_data", "slaes"]
hidden_columns = ["sales_data.amuont"]
disabled_tools = ["web_search"]
[profiles.folder]
documents = ["handbook"]
[profiles.top]
documents = ["*.md"]
[profiles.east]
role = "nobody_made_it"
"""


async def test_each_profile_is_summed_up_and_each_rule_that_misses_is_named(env, tmp_path):
    (tmp_path / "docs/handbook").mkdir(parents=True)
    (tmp_path / "docs/handbook/a.md").write_text("Text")
    settings = settings_from(configured(env, RULES) | {"DOCS_DIR": str(tmp_path / "docs")})
    database = Engines(settings)
    try:
        checks = await access_checks(settings, database)
    finally:
        await database.close()
    found = {check.name.removeprefix("Profile "): check for check in checks}
    faults = {name: check.warning for name, check in found.items() if check.fix}
    assert faults == {"Access": True, "typos": False, "folder": True, "top": True, "east": False}
    assert "access.default" in found["Access"].fix
    assert found["staff"].found == "1 tables and views, rows are kept from the model"
    assert found["offline"].found.startswith("no database")
    assert all(typo in found["typos"].fix for typo in ("slaes", "amuont", "web_search"))
    assert "'handbook'" in found["folder"].found and "GRANT" in found["east"].fix
