import pytest

from config.errors import SetupError
from config.load import load_settings
from config.secrets import Redactor
from docmind.platforms import PLATFORMS
from tools.sql.engines import check_url

EVERYTHING = ("database", "model", "platform", "gateway")


@pytest.fixture
def load(tmp_path):
    return lambda needs=(), **env: load_settings(
        needs, env, tmp_path, lambda: ["calculate"], check_url, PLATFORMS
    )


def problems(load, *needs, **env):
    with pytest.raises(SetupError) as raised:
        load(needs, **env)
    return str(raised.value)


def test_every_problem_is_listed_at_once(load, tmp_path):
    (tmp_path / "docmind.toml").write_text(
        'timezone = "Mars/Base"\ncolour = 1\n[access]\nadmin = []'
    )
    (tmp_path / ".env").write_text("A=1\n\nnot a setting\nLLM_MODLE=x\n")
    wrong = {"REDIS_URL": "localhost", "PG_PORT": "x", "DOCMIND_TOOLS": "nope", "SQL_MAX_ROWS": "0"}
    said = problems(load, *EVERYTHING, **wrong)
    for part in ("No database", "No model", "No platform", "Mars/Base", "colour", "access.admin"):
        assert part in said
    for part in (*wrong, "line 3", "the nearest is LLM_MODEL"):
        assert part in said


@pytest.mark.parametrize(
    "env",
    [
        {"DATABASE_URL": "oracle://me:hunter2@db/x"},
        {"DATABASE_URL": "postgresql://me:p@hunter2@db/x"},
        {"DATABASE_URL": "postgresql://me:hunter2/p@db/x"},
        {"REDIS_URL": "redis://:hunter2/x@host"},
        {"DISCORD_TOKEN": "Bot hunter2"},
        {"SLACK_BOT_TOKEN": "xapp-hunter2"},
    ],
)
def test_a_wrong_secret_is_named_and_not_repeated(load, env):
    said = problems(load, **env)
    assert next(iter(env)) in said and "hunter2" not in said


@pytest.mark.parametrize(
    ("env", "url", "model", "key"),
    [
        ({"DEEPSEEK_API_KEY": "d"}, "https://api.deepseek.com", "deepseek-flash", "d"),
        (
            {"OPENAI_API_KEY": "o", "OPENAI_BASE_URL": "http://p/v1", "LLM_MODEL": "m"},
            "http://p/v1",
            "m",
            "o",
        ),
        (
            {"LLM_BASE_URL": "http://l/v1", "LLM_MODEL": "m", "OPENAI_API_KEY": "o"},
            "http://l/v1",
            "m",
            None,
        ),
    ],
)
def test_a_providers_key_is_enough_and_goes_nowhere_else(load, env, url, model, key):
    endpoint = load(["model"], **env).endpoint
    assert (endpoint.base_url, endpoint.model) == (url, model)
    assert (endpoint.api_key and endpoint.api_key.get_secret_value()) == key


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_are_read_as_editors_save_them(load, tmp_path, encoding):
    dotenv = (
        "# 注释\r\nexport PG_DB = 销售\r\nPG_PASSWORD='a${b} #c'\r\nPG_USER=file\r\nREDIS_URL=\r\n"
    )
    (tmp_path / ".env").write_bytes(dotenv.encode(encoding))
    (tmp_path / "docmind.toml").write_bytes('table_style = "markdown"\r\n'.encode(encoding))
    settings = load(["database"], PG_USER="environment")
    assert (settings.pg_db, settings.pg_user, settings.redis_url) == ("销售", "environment", None)
    assert settings.pg_password.get_secret_value() == "a${b} #c"
    assert settings.file.table_style == "markdown"


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ('[access]\ndefault = "staff"', 'no profile "staff"'),
        ("[profiles.none]", "use another name"),
        ('[profiles.a]\nhidden_columns = ["salary"]', '"hr.people.salary"'),
        ('[profiles.a]\ntables = ["db.hr.people"]', '"hr.*"'),
        ('[profiles.a]\ntables = "sales"', "should be a list, in square brackets"),
        ('[profiles.a]\nhidden_columns = ["p.salary, p.ssn"]', '"hr.people.salary"'),
        ('[profiles.a]\ndocuments = ["handbook/"]', '"handbook/**"'),
        ('[profiles.a]\ndocuments = ["/srv/docs/*"]', "within the indexed folder"),
        ("[access]\nsend_rows_to_model = false", "belongs to the [heading] above it"),
        ('[profiles.a]\nchannels = ["slack:#sales"]', "should be an id"),
        ('[profiles.a]\nusers = ["slack:C034"]', "should be an id"),
        ('[profiles.a]\nhiden_columns = ["a.b"]', "profiles.a.hiden_columns: unknown key"),
        (
            '[profiles.a]\nchannels = ["slack:C1"]\n[profiles.b]\nchannels = ["slack:C1"]',
            "slack:C1 may be in one profile only",
        ),
    ],
)
def test_an_access_rule_that_would_miss_its_mark_stops_start_up(load, tmp_path, rule, fault):
    (tmp_path / "docmind.toml").write_text(rule)
    assert fault in problems(load)


def test_a_backslash_is_not_silently_read_as_an_escape(load, tmp_path):
    (tmp_path / ".env").write_text(r'DOCS_DIR="C:\new"')
    assert "single quotes" in problems(load)
    (tmp_path / ".env").write_text(r"PG_PASSWORD='a\new'")
    assert load().pg_password.get_secret_value() == r"a\new"


def test_a_named_config_file_must_exist(load):
    assert "missing.toml cannot be read" in problems(load, DOCMIND_CONFIG="missing.toml")


def test_a_tilde_that_names_no_home_is_part_of_the_path(load):
    assert load(DOCS_DIR="~nobody-by-this-name").docs_dir.name == "~nobody-by-this-name"
    assert "cannot be read" in problems(load, DOCMIND_CONFIG="~docmind.toml")


def test_only_a_gateway_needs_slacks_second_token(load):
    assert load(["platform"], SLACK_BOT_TOKEN="xoxb-1").slack_bot_token
    assert "SLACK_APP_TOKEN" in problems(load, "platform", "gateway", SLACK_BOT_TOKEN="xoxb-1")


def test_secrets_are_redacted_in_every_form(load):
    redact = Redactor(
        load(
            DATABASE_URL="postgresql://me:p%40ss-word@db/x",
            OPENAI_API_KEY="x",
            DISCORD_TOKEN="abc.def.ghi",
        )
    )
    said = redact("p@ss-word p%40ss-word Bot abc.def.ghi redis://:other@h /webhooks/1/tok text")
    assert said == "*** *** Bot *** redis://***@h /webhooks/*** text"


@pytest.mark.parametrize("url", ["redis://:p%40ss@h", "unix:///r.sock?db=1&password=p%40ss"])
def test_a_redis_password_is_redacted_wherever_its_url_has_it(load, url):
    assert Redactor(load(REDIS_URL=url))("p@ss p%40ss") == "*** ***"


def test_the_example_url_in_a_message_is_no_secret(load):
    said = problems(load, "database")
    assert "USER:PASSWORD@" in said and Redactor(load())(said) == said
