"""[sources], and the rights that name them."""

import pytest

from config.access import Rights
from config.errors import SetupError
from config.load import load_settings
from config.secrets import Redactor
from docmind.queue.access_rules import Fingerprint
from tools.sql.engines import check_url

BILLING = '[sources.billing]\nurl_env = "BILLING_URL"\n'
URL = "mysql+pymysql://me:hunter2@db/shop"


@pytest.fixture
def load(tmp_path):
    def load(text, needs=("database",), **env):
        (tmp_path / "docmind.toml").write_text(text)
        return load_settings(needs, env, tmp_path, check_database_url=check_url)

    return load


def test_a_url_comes_from_dotenv_and_is_a_secret_and_a_path_starts_at_the_file(load, tmp_path):
    (tmp_path / ".env").write_text(f"BILLING_URL={URL}")
    (tmp_path / "files").mkdir()
    settings = load(BILLING + '[sources.files]\nurl = "files"\ndbt_manifest = "m.json"')
    assert settings.source_urls == {"billing": URL, "files": str(tmp_path / "files")}
    assert settings.file.sources["files"].dbt_manifest == tmp_path / "m.json"
    assert "hunter2" not in repr(settings) + Redactor(settings)("the password hunter2")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (BILLING, "BILLING_URL is not set"),
        ("[sources.a]", "sources.a: needs url or url_env"),
        (BILLING + f'url = "{URL}"', "not both"),
        (f'[sources.a]\nurl_env = "{URL}"', "should be the name of a variable"),
        (f'[sources.thread]\nurl = "{URL}"', "built-in source"),
        (f'[sources.main]\nurl = "{URL}"', "its URL is DATABASE_URL"),
        (f'[sources."a:b"]\nurl = "{URL}"', "only letters"),
        ('[sources.a]\nurl = "snowflake://me:hunter2@acme/x"', "snowflake is not supported.*Trino"),
        ('[sources.a]\nurl = "jdbc:oracle:thin:me/hunter2@db"', "oracle is not supported.*Trino"),
        ('[sources.a]\nurl = "./docmind.toml"', "names a file, not a folder"),
        ('[sources.a]\nurl = "no/such"', "no folder that exists"),
        (BILLING + '[profiles.a]\nsources = ["biling"]', 'no source "biling"; choose from main, b'),
        (BILLING + '[profiles.a]\nhidden_columns = ["biling:t.c"]', 'no source "biling"'),
        (BILLING + '[profiles.a]\nsources = ["billing"]\nhidden_columns = ["t.c"]', '"billing:"'),
        (
            '[[verified]]\nquestion = "q"\nsql = "s"\nsource = "b"',
            'verified: there is no source "b"',
        ),
    ],
)
def test_a_mistake_is_named_without_the_password(load, text, said):
    with pytest.raises(SetupError, match=said) as raised:
        load(text)
    assert "hunter2" not in str(raised.value)


def test_only_a_profile_gives_a_new_source_once_there_are_profiles(load):
    everyones = load(BILLING, needs=()).file
    narrowed = load(BILLING + "[profiles.old]", needs=()).file
    assert everyones.rights("").sources == ("main", "billing")
    assert narrowed.rights("").sources == narrowed.rights("old").sources == ("main",)
    assert Rights.model_validate_json('{"tables": null}').sources == ("main",)


def test_a_worker_is_compared_on_who_has_which_source_and_not_on_urls(load):
    def digest(text, **env):
        return Fingerprint(load(text, needs=(), **env).file).digest

    assert digest("") != digest(BILLING) == digest(BILLING, BILLING_URL=URL)
    profile = BILLING + "[profiles.a]\n"
    assert digest("[profiles.a]") == digest(profile) != digest(profile + 'sources = ["billing"]')


def test_rights_are_compared_source_by_source():
    main = Rights(tables=("a",))
    both = Rights(sources=("main", "b"), tables=("main:a", "b:*"), hidden_columns=("b:t.c",))
    assert both.covers(main) and not main.shows(both)
    assert not both.model_copy(update={"hidden_columns": ("*:t.c",)}).shows(main)
    assert not both.model_copy(update={"tables": ("a", "*")}).shows(both)
    assert main.within("b").tables == () and both.within("b").hidden_columns == ("t.c",)
