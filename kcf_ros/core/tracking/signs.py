"""How a feature declares its part in the confidence, in its type."""

from __future__ import annotations

import typing
from typing import Annotated, NamedTuple, TypeAlias


class Signs(NamedTuple):
    """Whether more of a feature speaks for the target (1), against it (-1) or may do either (0):
    for how a box looks, and for which one it is. None if it says nothing of that.
    """

    appearance: int | None = None
    identity: int | None = None


Looks: TypeAlias = Annotated[float, Signs(appearance=1)]
LooksUnlike: TypeAlias = Annotated[float, Signs(appearance=-1)]
Is: TypeAlias = Annotated[float, Signs(identity=1)]
IsNot: TypeAlias = Annotated[float, Signs(identity=-1)]
For: TypeAlias = Annotated[float, Signs(1, 1)]
Against: TypeAlias = Annotated[float, Signs(-1, -1)]
Either: TypeAlias = Annotated[float, Signs(0, 0)]
# It judges a return too. Videos hold few returns, and more features would learn those by heart.
ON_RETURN = object()


def signs_of(*records: type) -> dict[str, dict[str, int]]:
    """By regression, and then by feature."""
    found: dict[str, dict[str, int]] = {}
    for record in records:
        for name, hint in typing.get_type_hints(record, include_extras=True).items():
            (appearance, identity), *marks = hint.__metadata__
            either = identity if appearance is None else appearance
            for regression, sign in (
                ("appearance", appearance),
                ("identity", identity),
                ("returning", either if ON_RETURN in marks else None),
            ):
                if sign is not None:
                    found.setdefault(regression, {})[name] = sign
    return found
