"""The folder in which collecting keeps its results, each under a digest of all that made it."""

from __future__ import annotations

import hashlib
import json
import pickle
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

WORK = Path("out/fit")
_ROOT = Path(__file__).parents[1]
# What the tracker meets, and what it makes of that.
_PLAYING = (
    *("kcf_ros/core/**/*.py", "kcf_ros/core/native/*", "kcf_ros/engine/*.py"),
    *("kcf_ros/network/*.py", "testbed/episodes.py", "testbed/damage.py"),
    *(f"evaluation/{name}.py" for name in ("clips", "crowds", "node", "scenarios", "trials")),
    *(f"fitting/{name}.py" for name in ("click_examples", "lessons", "records", "staging")),
    "evaluation/videos.py",
)
_TRAINING = [
    f"fitting/{name}.py" for name in ("click", "collect", "confidence", "regression", "train")
]
_Result = TypeVar("_Result")


def digest(contents: Iterable[bytes]) -> str:
    hashes = b"".join(hashlib.sha256(content).digest() for content in contents)
    return hashlib.sha256(hashes).hexdigest()[:16]


def playing_code() -> str:
    return _digest_of_source(_PLAYING)


def training_code() -> str:
    return _digest_of_source(_TRAINING)


def _digest_of_source(patterns: Iterable[str]) -> str:
    return digest(path.read_bytes() for each in patterns for path in sorted(_ROOT.glob(each)))


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def cached(self, name: str, causes: Any, make: Callable[[], _Result]) -> _Result:
        """It is made again unless its causes, which are plain data, are the same."""
        path = self.folder / f"{name}.{digest([json.dumps(causes).encode()])}.pickle"
        print(f"{name}: {'kept' if path.exists() else 'playing'}", flush=True)
        if not path.exists():
            partial = path.with_suffix(".partial")
            partial.write_bytes(pickle.dumps(make()))
            for outdated in self.folder.glob(f"{name}.*.pickle"):
                outdated.unlink()
            partial.replace(path)
        return self.read(name)

    def read(self, name: str) -> Any:
        (path,) = self.folder.glob(f"{name}.*.pickle")
        return pickle.loads(path.read_bytes())

    def begin(self) -> None:
        """Until `finish`, its results may be of two different runs."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self._index.unlink(missing_ok=True)

    def finish(self, provenance: dict[str, Any]) -> None:
        self._index.write_text(json.dumps(provenance))

    def provenance(self) -> dict[str, Any]:
        """ValueError unless the results are whole, and of the present code."""
        if not self._index.exists():
            raise ValueError(f"{self.folder} holds no finished collection: run collect")
        provenance = json.loads(self._index.read_text())
        if provenance["playing_code"] != playing_code():
            raise ValueError("the tracker or its lessons have changed since collect: run it again")
        return provenance

    def records(self, part: str) -> list[Any]:
        """Those of all the rounds that this part of the score is trained on."""
        names = self.provenance()["trained_on"][part]
        return [record for name in names for record in self.read(name)]

    @property
    def _index(self) -> Path:
        return self.folder / "collected.json"
