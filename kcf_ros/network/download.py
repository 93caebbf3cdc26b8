"""`kcf model download`, the only code that fetches anything."""

from __future__ import annotations

import http.client
import tempfile
import urllib.request
from pathlib import Path

from ..addresses import host
from . import files

ADDRESS = (
    f"https://raw.githubusercontent.com/{files.REPOSITORY}/{files.COMMIT}/"
    + files.FOLDER_IN_REPOSITORY
)
_SILENCE_SECONDS = 30


def download(folder: Path, address: str) -> None:
    """A file takes its place only once its hash is right, and a good one is not fetched again."""
    print(f"NanoTrack v3, by {files.MAKER} ({files.REPOSITORY}), under the {files.LICENCE} licence")
    folder.mkdir(parents=True, exist_ok=True)
    for file in files.FILES:
        path = folder / file.name
        if path.is_file() and path.stat().st_size == file.size and file.matches(path.read_bytes()):
            print(f"{path} is there already")
            continue
        with tempfile.TemporaryDirectory(prefix=".kcf-", dir=folder) as drafts:
            draft = Path(drafts, file.name)
            draft.write_bytes(_fetch(f"{address.rstrip('/')}/{file.name}", file))
            draft.replace(path)
        print(f"Saved {path}; its SHA-256 is right")


def _fetch(address: str, file: files.ModelFile) -> bytes:
    try:
        with urllib.request.urlopen(address, timeout=_SILENCE_SECONDS) as response:
            content = response.read(file.size + 1)
    except (OSError, ValueError, http.client.HTTPException) as error:
        # The text of the other errors quotes the address, which may hold a password.
        cause = getattr(error, "reason", error) if isinstance(error, OSError) else "no valid answer"
        raise ValueError(f"cannot download {file.name} from {host(address)}: {cause}") from None
    if not file.matches(content):
        raise ValueError(
            f"{host(address)} sent {len(content):,} bytes that do not have the SHA-256 of "
            f"{file.name}, so they were not saved. Try again, or name a mirror with --from"
        )
    return content
