import json
import shutil
from pathlib import Path

import pytest

from docmind import sample

SAMPLE = Path(sample.__file__).parent


@pytest.fixture(scope="session")
def shop_url(postgres):
    return postgres.create_database((SAMPLE / "sample.sql").read_text("utf-8"))


@pytest.fixture
def target(tmp_path):
    """A copy of the sample's manifests. `edit(name, change)` rewrites one."""

    class Target:
        folder = tmp_path / "target"

        def edit(self, name, change):
            content = json.loads((self.folder / name).read_text("utf-8"))
            change(content)
            (self.folder / name).write_text(json.dumps(content), "utf-8")

    Target.folder.mkdir()
    for each in (SAMPLE / "dbt").glob("*.json"):
        shutil.copy(each, Target.folder)
    return Target()
