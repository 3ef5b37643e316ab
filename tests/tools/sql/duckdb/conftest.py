import pytest
import pytest_asyncio

from config.access import Rights
from config.file import ConfigFile
from config.settings import Settings
from tools.sql.duckdb.runtime import DuckDB


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def duck(tmp_path_factory):
    """Shared by a module's tests, since starting a child process takes longer than most do."""
    settings = Settings(
        docmind_home=tmp_path_factory.mktemp("home"), file=ConfigFile(timezone="America/New_York")
    )
    runtime = DuckDB(settings)
    yield runtime
    await runtime.close()


@pytest.fixture
def load(duck, tmp_path):
    async def load(content, name="deals.csv", **more):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return await duck.load_file(path, name, tmp_path / "tables", **more)

    return load


@pytest.fixture
def run(duck):
    async def run(tables, sql, rights=None):
        source = duck.source(tables, rights or Rights())
        return await source.execute(await source.validate(sql))

    return run
