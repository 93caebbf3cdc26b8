"""Find the settings that a user typed, and that ROS would drop in silence."""

from __future__ import annotations

import dataclasses
import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import yaml

from .core.settings import nearest
from .parameter_file import OWNERS, is_ros_parameter

# kcf_mavlink 0.3 had this, and its files still load.
_RETIRED = ("image_transport",)
_COMMAND_LINE = "-p"
# ros2 launch reads these itself.
_LAUNCH_OWN = (
    "launch-prefix",
    "launch-prefix-filter",
    "emulate_tty",
    "sigterm_timeout",
    "sigkill_timeout",
    "ros_namespace",
)


@dataclasses.dataclass(frozen=True)
class Entry:
    """Where a parameter was set. ROS merges files and sections, and does not tell."""

    source: str
    section: str
    name: str


@dataclasses.dataclass(frozen=True)
class Complaint:
    text: str
    # It was meant for this node, and cannot be put down to another.
    certain: bool = True


def near_miss(name: str, names: Iterable[str]) -> str:
    """The one of `names` of which this is a slip of the fingers, or nothing."""
    return next((known for known in names if _is_slip(name, known)), "")


def _is_slip(name: str, known: str) -> bool:
    """Case and separators aside, one letter is wrong or out of place, or two are lost or added."""
    words, known_words = (re.findall(r"[a-z]+|\d+", each.lower()) for each in (name, known))
    typed, right = "".join(words), "".join(known_words)
    if _undoubled(typed) == _undoubled(right):
        return True
    # These are other names: max_speed_x, frame beside frame_id, and driver beside drive.
    if set(words) > set(known_words) or set(words) < set(known_words):
        return False
    if len(known_words) == 1 and right in typed:
        return False
    blocks = difflib.SequenceMatcher(None, typed, right).get_matching_blocks()
    alike = sum(block.size for block in blocks)
    return len(typed) + len(right) - 2 * alike <= 2


def _undoubled(letters: str) -> str:
    return re.sub(r"(.)\1+", r"\1", letters)


def entries(arguments: Sequence[str], plain_section: str) -> Iterator[Entry]:
    """What a node's arguments set. A `-p` that names no node counts for `plain_section`."""
    for flag, value in pairwise(arguments):
        if flag in ("-p", "--param"):
            section, _, name = value.partition(":=")[0].rpartition(":")
            yield Entry(_COMMAND_LINE, "/" + (section or plain_section).lstrip("/"), name)
        elif flag == "--params-file":
            try:
                document = yaml.compose(Path(value).read_bytes())
            except (OSError, yaml.YAMLError):
                continue  # ROS takes some files that PyYAML does not.
            for keys in _key_paths(document):
                if "ros__parameters" in keys:
                    split = keys.index("ros__parameters")
                    section = "".join("/" + key.strip("/") for key in keys[:split])
                    yield Entry(value, section, ".".join(keys[split + 1 :]))


def _key_paths(node: yaml.Node | None) -> list[list[str]]:
    """Unlike a dictionary, YAML's own tree keeps a key that comes twice."""
    if not isinstance(node, yaml.MappingNode):
        return [[]]
    return [[str(key.value), *rest] for key, value in node.value for rest in _key_paths(value)]


def complaints(
    given: Iterable[str], known: Collection[str], node: str, typed: Sequence[Entry]
) -> list[Complaint]:
    """`given` are the names that reached `node`, which is a full name."""
    reaching = [each for each in typed if _applies(each.section, node)]
    own = [each for each in reaching if not each.section.endswith("*")]
    strange = [name for name in given if name not in known and not is_ros_parameter(name)]
    # Where a file has this node's section, one with a similar name is another node's.
    served = {each.source for each in own}
    strays = [each for each in typed if each.name in known and each not in reaching]
    return [
        *_strange_names(strange, known, node, {each.name for each in own}),
        *(
            Complaint(
                f"'{each.name}' is under '{each.section}' in {each.source}, and has no effect on "
                f"{node}. Put it under '{node}'"
            )
            for each in strays
            if _is_misplaced(each, node, each.source in served)
        ),
        *(
            Complaint(f"'{each.name}' is set twice under '{each.section}' in {each.source}")
            for each, count in Counter(reaching).items()
            if count > 1 and each.name in known and each.source != _COMMAND_LINE
        ),
    ]


def _applies(section: str, node: str) -> bool:
    """As in ROS, `/*` stands for one part of a name, and `/**` for any number."""
    pattern = re.escape(section).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+")
    return bool(re.fullmatch(pattern, node))


def _strange_names(
    names: Iterable[str], known: Collection[str], node: str, own: Collection[str]
) -> Iterator[Complaint]:
    # ROS makes such names of a node's section that is indented too far.
    nested = node.rpartition("/")[2] + "."
    for name in names:
        if name not in OWNERS:
            slip = near_miss(name, known)
            hint = nearest(slip or name.rpartition(".")[2], known)
            certain = bool(slip) or name in own or name.startswith(nested)
            yield Complaint(f"There is no parameter '{name}'.{hint}", certain)
        elif name in own:
            yield Complaint(
                f"'{name}' is a parameter of {OWNERS[name]}, and has no effect on {node}. "
                f"Put it under '{OWNERS[name]}:' or '/**:'",
                certain=name not in _RETIRED,
            )


def _is_misplaced(stray: Entry, node: str, has_own_section: bool) -> bool:
    namespace, _, section_name = stray.section.rpartition("/")
    node_name = node.rpartition("/")[2]
    if namespace and not _applies(f"{namespace}/{node_name}", node):
        return False  # another robot's
    if section_name in OWNERS.values() and section_name != OWNERS.get(stray.name):
        return True
    return not has_own_section and (section_name == "*" or _is_slip(section_name, node_name))


def check_launch_arguments(
    given: Mapping[str, object], known: Collection[str], guarded: Collection[str] | None = None
) -> None:
    """ValueError for an argument that is not `known`, which ros2 launch would accept.

    An included file also sees the arguments of the file above it. It names the `guarded` ones, and
    only a near miss of one of those that has no value is refused.
    """
    for name in given:
        if name in known or name in _LAUNCH_OWN:
            continue
        if guarded is None and name in OWNERS:
            raise ValueError(f"'{name}' is no launch argument. Set it in the params_file")
        if guarded is None or near_miss(name, [each for each in guarded if not given.get(each)]):
            raise ValueError(f"There is no launch argument '{name}'.{nearest(name, known)}")
