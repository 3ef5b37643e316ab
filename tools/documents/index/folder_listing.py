"""Finds the documents in a folder."""

import os
from pathlib import Path
from typing import NamedTuple

from config.errors import SetupError
from tools.documents.readers import supported

_SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir"}
_OUTSIDE = "It is a link that leads out of the folder. Index the folder that it leads to."


class SourceFile(NamedTuple):
    """A document's file on disk, with what is needed to notice that it has changed."""

    path: Path
    size: int
    device: int
    stamp: str


class Listing(NamedTuple):
    """The documents found in a folder, and what was skipped."""

    sources: list[SourceFile]
    closed: dict[Path, str]  # what could not be looked into, and why
    links: dict[Path, str]  # those not followed, and why
    others: int  # files of kinds that are not documents


def walk(folder: Path) -> Listing:
    try:
        os.scandir(folder).close()
    except OSError as error:
        raise SetupError(
            f"{shown(folder)} cannot be indexed: {error.strerror}. Name a folder that exists, is "
            "mounted and can be read. The index was left as it is."
        ) from None
    real = folder.resolve()
    sources, closed, links, others = list[SourceFile](), dict[Path, str](), dict[Path, str](), 0
    pending, seen = [folder], set[Path]()
    while pending:
        path = pending.pop()
        try:
            if path != folder and path.is_symlink():
                target = Path(os.path.realpath(path))
                if not target.is_relative_to(real):
                    # Write access to the folder must not expose files outside it.
                    if target.is_dir() or supported(path.name):
                        links[path] = _OUTSIDE
                    continue
                if not any(map(_hidden, target.relative_to(real).parts)):
                    continue  # it is found under its own name
            if path.is_dir():
                if (resolved := path.resolve()) not in seen:
                    seen.add(resolved)
                    inside = (each for each in path.iterdir() if not _hidden(each.name))
                    pending += sorted(inside, reverse=True)
            elif supported(path.name) and path.is_file():
                stat = path.stat()
                stamp = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
                sources.append(SourceFile(path, stat.st_size, stat.st_dev, stamp))
            else:
                others += 1
        except FileNotFoundError:
            continue
        except OSError as error:
            closed[path] = cannot_open(error)
    return Listing(sources, closed, links, others)


def is_unmounted(path: Path, device: int) -> bool:
    """Whether a missing file's disk has gone, leaving the empty folder that it was mounted on."""
    try:
        parent = next(each for each in path.parents if each.exists())
        return parent.stat().st_dev != device and not any(parent.iterdir())
    except OSError:
        return False


def cannot_open(error: OSError) -> str:
    return f"It cannot be opened ({error.strerror}). Check its permissions and its disk."


def shown(path: Path) -> str:
    """A path as text. Archives from Chinese Windows unpack to names that are not UTF-8."""
    return "/".join(_decoded(os.fsencode(part)) for part in path.as_posix().split("/"))


def _decoded(name: bytes) -> str:
    for encoding in ("utf-8", "gb18030"):
        try:
            return name.decode(encoding)
        except UnicodeDecodeError:
            continue
    return name.decode("latin-1")


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _SYSTEM_FOLDERS
