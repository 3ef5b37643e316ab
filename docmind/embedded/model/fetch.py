"""Fetches files from the model hub: `fetch.py REPOSITORY FOLDER FILE...`.

It runs as a separate process, because a download in a thread could not be interrupted.
"""

import sys

from huggingface_hub import HfApi


def fetch(repository: str, folder: str, *names: str) -> None:
    hub = HfApi()
    # Asked first because it fails at once, where a download would retry for minutes.
    revision = hub.model_info(repository, timeout=15).sha
    for name in names:
        hub.hf_hub_download(repository, name, revision=revision, local_dir=folder)


if __name__ == "__main__":
    try:
        fetch(*sys.argv[1:])
    except Exception as error:  # the hub's, its HTTP client's or the disk's
        sys.exit(" ".join(str(error).split()) or type(error).__name__)
