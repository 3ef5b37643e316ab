"""Installs programs from conda-forge, once for all of a user's commands."""

import os
import platform
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from config.errors import SetupError
from tools.locks import locked

Report = Callable[[str], None]

# conda packages have their folder's name patched into them, in a field of 255 bytes.
_LONGEST_FOLDER = 200
# Under root PostgreSQL runs as nobody, who cannot look into root's own folders.
_ROOTS_FOLDER = Path("/var/cache/docmind/programs")


@dataclass(frozen=True)
class Program:
    """A server program that can be installed from conda-forge."""

    title: str
    folder: str
    spec: str
    instead: str  # advice for when it cannot run; it follows "or" in error messages


async def install(program: Program, home: Path, report: Report) -> Path:
    """Installs the program if it is missing, and returns the folder of its executables."""
    prefix = programs_folder(home) / program.folder
    complete = prefix / ".complete"
    if not complete.exists():
        waiting = f"Waiting for another command to install {program.title}…"
        async with locked(prefix.parent / f"{program.folder}.lock", lambda: report(waiting)):
            if not complete.exists():
                await _install(program, prefix, report)
                complete.touch()
    return prefix / "bin"


def programs_folder(home: Path) -> Path:
    """The first usable folder of those where programs may be kept."""
    faults = []
    for folder in _candidates(home):
        if len(bytes(folder)) > _LONGEST_FOLDER:
            faults.append(f"{folder}: the path is too long")
            continue
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            if os.geteuid() == 0:  # whatever the umask
                folder.chmod(0o755)
                if folder == _ROOTS_FOLDER:
                    folder.parent.chmod(0o755)
        except OSError as error:
            faults.append(f"{folder}: {error.strerror}")
        else:
            return folder
    raise SetupError(
        f"There is nowhere to install the embedded servers ({'; '.join(faults)}). "
        "Set DOCMIND_HOME to a folder that you can write to."
    )


def _candidates(home: Path) -> Iterator[Path]:
    if os.geteuid() == 0:
        yield _ROOTS_FOLDER
    else:
        with suppress(RuntimeError):  # a user without a home folder
            yield platformdirs.user_cache_path("docmind").absolute() / "programs"
    yield home.absolute() / "programs"


async def _install(program: Program, prefix: Path, report: Report) -> None:
    import rattler
    from rattler.exceptions import SolverError

    downloads = prefix.with_name(f"{prefix.name}.download")
    for left_by_a_killed_install in (prefix, downloads):
        shutil.rmtree(left_by_a_killed_install, ignore_errors=True)
    report(f"Looking up {program.title} on conda-forge…")
    try:
        records = await rattler.solve(
            ["conda-forge"],
            [program.spec],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        megabytes = sum(record.size or 0 for record in records) / 1e6
        report(f"Installing {program.title} ({megabytes:.0f} MB to download) in {prefix}…")
        await rattler.install(
            records, prefix, downloads / "packages", execute_link_scripts=False, show_progress=False
        )
    except SolverError as error:
        raise SetupError(
            f"conda-forge has no {program.title} for this system ({platform.system()} "
            f"{platform.machine()}). Use Linux with glibc or macOS, or {program.instead}."
        ) from error
    except Exception as error:  # rattler's errors share no base class
        raise SetupError(
            f"{program.title} could not be installed from conda-forge: {error}\n"
            f"Check the network (HTTPS_PROXY is honoured) and the free space in {prefix.parent}, "
            f"or {program.instead}."
        ) from error
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
    _let_everyone_read(prefix)


def _let_everyone_read(prefix: Path) -> None:
    for path in (prefix, *prefix.rglob("*")):
        mode = path.lstat().st_mode
        if not stat.S_ISLNK(mode):
            path.chmod(0o755 if mode & stat.S_IXUSR else 0o644)
