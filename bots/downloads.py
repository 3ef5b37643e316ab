"""The names under which version 0.1 offered `bots.http.downloads`, for platforms written then."""

from bots.http.downloads import (
    MAX_FILES,
    Download,
    NotDownloaded,
    download,
    is_at,
    is_media,
    too_large,
)
from bots.http.downloads import DownloadDenied as Denied

__all__ = [
    "MAX_FILES",
    "Denied",
    "Download",
    "NotDownloaded",
    "download",
    "is_at",
    "is_media",
    "too_large",
]
