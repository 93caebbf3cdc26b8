"""What may be shown of a source's name. Any part of an address but its host can be a password."""

from __future__ import annotations

import os
import re

_SCHEME = re.compile(r"^(\w+:)*(:?[/\\]{2,}|(?<=:)[/\\])|^(rts?ps?|rtmps?|https?)[:;/\\]+", re.I)
_HOST = re.compile(r"(\[[\da-f:.]+\]|[^:;@=&]+)(:\d*)?", re.I)
_IP_ADDRESS = re.compile(r"\d+(\.\d+){3}|\[.*")
HIDDEN = "(address hidden)"


def shown(name: str) -> str:
    """A path as it is. Anything else may be a mistyped address, and gives only its host."""
    first_part = name.partition("/")[0]
    if os.path.exists(name) or os.path.isdir(first_part) or re.match("$|/(?!/)", name):
        return name
    return host(name)


def host(address: str) -> str:
    authority, *rest = re.split(r"[/\\?#]", _SCHEME.sub("", address.strip(), 1))
    user, _, server = authority.rpartition("@")
    if not (found := _HOST.fullmatch(server)):
        return HIDDEN
    # Between two @, this may be the middle of a password that has a slash in it.
    doubtful = user and "@" in "".join(rest) and not _IP_ADDRESS.fullmatch(found[1])
    return HIDDEN if doubtful else found[1]
