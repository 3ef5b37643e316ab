"""docker-compose.yml as Compose reads it, and its start-up scripts on real servers."""

import json
import shutil
import subprocess
from pathlib import Path

import psycopg2
import pytest
from psycopg2.extensions import make_dsn, parse_dsn
from redis.asyncio import Redis

from config.load import load_settings
from docmind.embedded.programs import Program
from tests.support.servers import installed, private_postgres, private_redis
from tools.sql.postgres.connection.url import main_dsn

ROOT = Path(__file__).parents[3]
COMPOSE = Program("Docker Compose", "docker-compose-5", "docker-compose 5.*", "skip this test")


@pytest.fixture
async def compose(tmp_path):
    """Gives the services, as resolved beside a .env with this text."""
    program = next((await installed(COMPOSE)).parent.glob("**/docker-compose"))
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)

    def services(dotenv=None):
        if dotenv:
            (tmp_path / ".env").write_text(dotenv)
        command = [program, "config", "--format", "json"]
        printed = subprocess.check_output(command, cwd=tmp_path, env={"HOME": str(tmp_path)})
        return json.loads(printed)["services"]

    return services


def settings_of(service):
    return load_settings(["database"], service["environment"], Path("/nonexistent"))


def test_every_service_is_checked_and_only_the_page_is_published(compose):
    services = compose()
    assert services.keys() == {"gateway", "worker", "web", "redis", "postgres"}
    [port] = services["web"].pop("ports")
    assert port["host_ip"] == "127.0.0.1"
    assert settings_of(services["web"]).docmind_web_address == ("0.0.0.0", port["target"])
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert service["stop_grace_period"] == "30s"
        # Either would also stop `--scale`.
        assert not service.keys() & {"ports", "container_name"}
    for role in ("gateway", "worker"):
        assert services[role]["command"] == ["serve", "--role", role]
        assert settings_of(services[role]).redis_url.get_secret_value() == "redis://redis:6379/0"


@pytest.mark.parametrize(
    ("dotenv", "host"),
    [
        ("DATABASE_URL=\nPG_DB=\n", "postgres"),
        ("DATABASE_URL=postgresql://me:pw@db.example/shop\n", "db.example"),
        ("PG_HOST=db.example\nPG_DB=shop\nPG_USER=me\nPG_PASSWORD=pw\n", "db.example"),
    ],
)
def test_dotenv_overrides_the_sample_but_not_the_containers_own_settings(compose, dotenv, host):
    extra = "DISCORD_TOKEN=abc\nDOCMIND_HOME=/home/me\nDOCMIND_HEALTH_ADDRESS=127.0.0.1:9\n"
    settings = settings_of(compose(dotenv + extra)["worker"])
    assert parse_dsn(main_dsn(settings))["host"] == host
    assert settings.discord_token.get_secret_value() == "abc"
    assert (settings.docmind_home, settings.docmind_health_address.port) == (Path("/data"), 8080)


async def test_redis_persists_every_write_and_evicts_nothing(compose):
    options = compose()["redis"]["command"][1:]
    contrary = ("--appendonly", "no", "--maxmemory-policy", "allkeys-lru")
    async with private_redis(*contrary, *options) as server, Redis.from_url(server.url) as client:
        for name, value in (
            ("appendonly", "yes"),
            ("appendfsync", "always"),
            ("maxmemory-policy", "noeviction"),
        ):
            assert await client.config_get(name) == {name: value}


async def test_the_start_up_scripts_make_the_database_that_workers_are_given(compose, tmp_path):
    services = compose()
    environment = services["postgres"]["environment"]
    scripts = sorted(
        (volume["target"], ROOT / Path(volume["source"]).relative_to(tmp_path))
        for volume in services["postgres"]["volumes"]
        if volume["type"] == "bind"
    )
    async with private_postgres() as server:
        server.execute(f"CREATE DATABASE {environment['POSTGRES_DB']}")
        for _, script in scripts:  # as the image runs them
            url = server.url(environment["POSTGRES_DB"])
            command = [server.programs / "psql", url, "-Xq", "-v", "ON_ERROR_STOP=1", "-f", script]
            subprocess.run(command, env=environment, check=True)

        given = main_dsn(settings_of(services["worker"]))
        connection = psycopg2.connect(make_dsn(given, host="127.0.0.1", port=server.port))
        cursor = connection.cursor()
        cursor.execute("SET TRANSACTION READ WRITE")
        cursor.execute("SELECT count(*) FROM sales_data")
        assert cursor.fetchone() == (10,)
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            cursor.execute("DELETE FROM sales_data")
        connection.close()
        with pytest.raises(psycopg2.OperationalError, match="authentication failed"):
            psycopg2.connect(server.url())
