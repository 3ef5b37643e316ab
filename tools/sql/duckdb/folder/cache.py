"""Keeps a Parquet copy of each data file in a folder, which all workers on a machine share.

Each version of a file has a directory in the cache, named for the file's path, size and times.
Its manifest is written last, so a directory without one is unfinished. All changes are made
under a lock between processes.
"""

import asyncio
import hashlib
import json
import os
import shutil
import time
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from tools.locks import locked
from tools.sql.duckdb.runtime import DuckDB, is_data_file
from tools.sql.duckdb.stored import StoredTable, UnreadableFile
from tools.sql.errors import DatabaseUnavailable

# Raise it whenever loading changes what it makes of a file, so that files are converted again.
_VERSION = 1
_MANIFEST = "manifest.json"
_UNUSED = "unused"
_UNUSED_SECONDS = 600  # how long an old copy stays, for queries that still read it
_RETRY_SECONDS = 600  # for a file that failed for lack of time or memory


@dataclass(frozen=True)
class DataFile:
    """One version of a file: its tables, or why it has none."""

    name: str  # its path within the folder
    tables: tuple[StoredTable, ...] = ()
    problem: str | None = None


class FolderCache:
    """The converted files of one folder."""

    def __init__(self, duckdb: DuckDB, folder: Path) -> None:
        self._duckdb = duckdb
        self._folder = folder.absolute()
        self._root = duckdb.settings.docmind_home / "data-files" / _digest(str(self._folder))

    async def check(self) -> None:
        try:
            await asyncio.to_thread(lambda: os.scandir(self._folder).close())
        except OSError as error:
            raise DatabaseUnavailable(
                f"The folder of data files cannot be read ({error.strerror}). "
                "Check its path and its permissions."
            ) from None

    async def refresh(self) -> tuple[DataFile, ...]:
        """The folder's files as they are now. Those that are new or changed are converted."""
        await self.check()
        versions, unlisted = await asyncio.to_thread(self._scan)
        known = await asyncio.to_thread(lambda: {n: _read(each) for n, each in versions.items()})
        async with locked(self._root / "lock"):
            files = [known[name] or await self._convert(name, versions[name]) for name in versions]
            await asyncio.to_thread(self._remove_unused, set(versions.values()))
        return (*files, *unlisted)

    async def copy_columns(self, table: StoredTable, names: Collection[str]) -> StoredTable:
        """The table with a file that holds only the named columns."""
        path = Path(table.path)
        target = path.with_name(f"{_digest(path.name, sorted(names))}.parquet")
        if not await asyncio.to_thread(target.exists):
            copy = await self._duckdb.copy_columns(table, names, path.parent)
            await asyncio.to_thread(os.replace, copy.path, target)
        columns = tuple(column for column in table.columns if column.name in names)
        return replace(table, path=str(target), columns=columns)

    def _scan(self) -> tuple[dict[str, Path], list[DataFile]]:
        """The cache directory of each file, and what could not be looked at."""
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        home, root = self._duckdb.settings.docmind_home.resolve(), self._root.resolve()
        zone = self._duckdb.settings.file.timezone
        versions: dict[str, Path] = {}
        errors: list[OSError] = []
        for parent, folders, files in os.walk(self._folder, onerror=errors.append):
            folders[:] = [
                each
                for each in folders
                if not _is_hidden(each) and Path(parent, each).resolve() not in (home, root.parent)
            ]
            for path in (Path(parent, each) for each in files if not _is_hidden(each)):
                try:
                    if is_data_file(path.name) and (stat := path.stat()) and path.is_file():
                        name = self._name(path)
                        stamp = (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
                        versions[name] = root / _digest(_VERSION, zone, name, stamp)
                except OSError as error:
                    errors.append(error)
        unlisted = [_unopened(self._name(Path(error.filename)), error) for error in errors]
        return dict(sorted(versions.items())), unlisted

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()

    async def _convert(self, name: str, directory: Path) -> DataFile:
        if done := await asyncio.to_thread(_read, directory):  # by another worker, meanwhile
            return done
        await asyncio.to_thread(shutil.rmtree, directory, ignore_errors=True)
        expires = None
        try:
            tables = await self._duckdb.load_file(self._folder / name, name, directory)
            file = DataFile(name, tuple(tables))
        except UnreadableFile as error:
            file = DataFile(name, problem=str(error))
            if error.problem in ("too_slow", "too_large"):
                expires = time.time() + _RETRY_SECONDS
        except OSError as error:
            return _unopened(name, error)
        await asyncio.to_thread(_write, directory, file, expires)
        return file

    def _remove_unused(self, current: Collection[Path]) -> None:
        for directory in self._root.resolve().iterdir():
            marker = directory / _UNUSED
            if not directory.is_dir():
                continue
            if directory in current:
                marker.unlink(missing_ok=True)
            elif not marker.exists():
                marker.touch()
            elif time.time() - marker.stat().st_mtime > _UNUSED_SECONDS:
                shutil.rmtree(directory, ignore_errors=True)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))  # ~$ marks Excel's lock files


def _unopened(name: str, error: OSError) -> DataFile:
    return DataFile(name, problem=f"{name} could not be loaded: {error.strerror or error}.")


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _write(directory: Path, file: DataFile, expires: float | None) -> None:
    draft = directory / f"{_MANIFEST}.new"
    draft.write_text(json.dumps({**asdict(file), "expires": expires}), "utf-8")
    draft.replace(directory / _MANIFEST)


def _read(directory: Path) -> DataFile | None:
    """None if the file must be converted."""
    try:
        fields = json.loads((directory / _MANIFEST).read_text("utf-8"))
    except (OSError, ValueError):
        return None
    tables = tuple(map(StoredTable.from_dict, fields["tables"]))
    if fields["expires"] and fields["expires"] < time.time():
        return None
    if not all(Path(each.path).parent == directory and Path(each.path).exists() for each in tables):
        return None
    return DataFile(fields["name"], tables, fields["problem"])
