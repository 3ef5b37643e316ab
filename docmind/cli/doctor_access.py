"""The doctor's checks of the access rules."""

from bots.platform import Check
from config.access import NOBODY
from config.settings import Settings
from tools.sql.catalog import Catalog
from tools.sql.database import Database
from tools.sql.errors import DatabaseUnavailable, QueryFailed
from tools.sql.permits import rule_problems


async def access_checks(settings: Settings, database: Database) -> list[Check]:
    file = settings.file
    checks = [await _profile(name, settings, database) for name in file.profiles]
    if file.access.default == NOBODY:
        found = "places that no profile names are refused"
    elif file.access.default:
        found = f"places that no profile names get {file.access.default}"
    else:
        found = "places that no profile names can read all that the database role can"
    fix = 'Set access.default to a profile, or to "none": see docs/access.md.'
    narrowed = file.access.default or not file.profiles
    return [Check(name="Access", found=found, fix=None if narrowed else fix, warning=True), *checks]


async def _profile(name: str, settings: Settings, database: Database) -> Check:
    rights, title = settings.file.rights(name), f"Profile {name}"
    catalog = Catalog(database.as_role(rights.role), rights)
    try:
        if problems := await rule_problems(catalog):
            return Check(name=title, found="has rules that miss", fix=" ".join(problems))
        return Check(name=title, found=f"{len((await catalog.current()).tables)} tables and views")
    except (DatabaseUnavailable, QueryFailed) as error:
        return Check(name=title, found="cannot read the database", fix=str(error))
