"""Reading a parameter file, without ROS."""

from pathlib import Path

import pytest

from kcf_ros.parameter_file import read_parameters

HEAD = "/**:\n  ros__parameters:\n"
REPEATS = {
    "lists": lambda below: f"[{', '.join([below] * 9)}]",
    "mappings": lambda below: "{" + ", ".join(f"k{i}: {below}" for i in range(9)) + "}",
    "merges": lambda below: "{<<: [" + ", ".join([below] * 9) + "]}",
}


@pytest.mark.parametrize("kind", REPEATS)
@pytest.mark.parametrize("head, indent", [("", ""), (HEAD, "    ")])
def test_nested_aliases_are_refused(tmp_path, kind, head, indent):
    lines = ["a0: &a0 {ros__parameters: {}}"]
    lines += [f"a{i}: &a{i} {REPEATS[kind](f'*a{i - 1}')}" for i in range(1, 12)]
    (tmp_path / "p.yaml").write_text(head + "".join(f"{indent}{line}\n" for line in lines))
    with pytest.raises(ValueError, match=r"p\.yaml: with its aliases expanded"):
        read_parameters(tmp_path / "p.yaml")


def test_an_alias_of_itself_is_refused_and_a_plain_one_is_read(tmp_path):
    path = tmp_path / "p.yaml"
    path.write_text(HEAD + "    kernel: &k [*k]\n")
    with pytest.raises(ValueError, match="aliases"):
        read_parameters(path)
    path.write_text(HEAD + "    detector_width: &side 640\n    detector_height: *side\n")
    assert read_parameters(path) == {"detector_width": 640, "detector_height": 640}


@pytest.mark.parametrize("release", ["0.1.0", "0.4.0"])
def test_a_releases_file_loads_with_every_line_in_use(release):
    values = read_parameters(Path(__file__).with_name("released") / f"{release}.yaml")
    assert values["update_rate"] == 0.02 and len(values) >= 30
