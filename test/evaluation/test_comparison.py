"""The intervals against known truth, and the command on drawn video."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import kcf_ros

stats = pytest.importorskip("scipy.stats")

from evaluation.command import main  # noqa: E402
from evaluation.figures import Figure  # noqa: E402
from evaluation.intervals import differences, interval  # noqa: E402
from evaluation.report import losses  # noqa: E402


def subjects(values):
    return {f"crowd {number}": Figure(value, 1) for number, value in enumerate(values)}


def test_a_paired_interval_is_that_of_the_paired_t_test():
    before, change = np.random.default_rng(0).normal((0.6, 0.02), (0.2, 0.03), (15, 2)).T
    found = interval(differences(subjects(before + change), subjects(before)), 0.9)
    low, high = found.mean - found.half_width, found.mean + found.half_width
    for edge in low, high:
        assert stats.ttest_rel(before + change - edge, before).pvalue == pytest.approx(0.1)


def test_the_parts_of_a_recording_count_once():
    found = interval({"Dog": Figure(0, 1), "Dog1": Figure(0.4, 9), "Girl": Figure(1, 1)}, 0.9)
    assert (found.mean, found.recordings) == (0.6, 2)


@pytest.mark.parametrize(
    "figure, shift, fewest, most",
    [("held", 0, 0, 3), ("held", -0.04, 195, 200), ("held", 0.04, 0, 0), ("wrong", 0.04, 195, 200)],
)
def test_a_gate_fails_on_a_loss_and_seldom_by_chance(figure, shift, fewest, most):
    random, failures = np.random.default_rng(0), 0
    for _ in range(200):
        before = random.uniform(0.2, 0.8, 50)
        after = before + random.normal(shift, 0.05, 50)
        new, old = ({"plain": {figure: subjects(each)}} for each in (after, before))
        failures += len(list(losses(new, old)))
    assert fewest <= failures <= most


def test_a_figure_that_is_missing_fails_the_gate():
    assert list(losses({}, {"plain": {"held": subjects([1, 1])}})) == ["plain, held: not measured"]


def test_a_saved_baseline_passes_the_same_tracker_and_fails_a_worse_one(data, tmp_path, capsys):
    saved, only = str(tmp_path / "before.jsonl"), ["--only", "plain", "cover", "click"]
    assert main([str(data), "robust", "--save", saved, *only]) == 0
    assert re.search(r"plain +held +5 +15 +1.000 ± 0.000", capsys.readouterr().out)
    assert main([str(data), saved, "robust", "kcf", "--gate", *only]) == 1
    failures = [line for line in capsys.readouterr().out.splitlines() if " loses in " in line]
    assert all(line.startswith("kcf ") for line in failures)
    assert any("cover, ghost: +" in line for line in failures)

    assert main([str(data), saved, "robust", "--quick"]) == 2
    assert "measured on other runs" in capsys.readouterr().err


def test_another_checkout_runs_its_own_code(data, tmp_path, run_module):
    shutil.copytree(Path(kcf_ros.__file__).parent, tmp_path / "kcf_ros")
    config = tmp_path / "kcf_ros/core/config.py"
    config.write_text(config.read_text() + 'PRESETS["robust"]["min_score"] = 1.0\n')
    done = run_module("evaluation", data, "robust", f"robust@{tmp_path}", "--quick", "--only=plain")
    assert re.search(r"plain +held +5 +5 +1.000 ± 0.000 +0.0.* -0.9.* worse", done.stdout), done


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["robust,min_scor=0.5"], "Did you mean 'min_score'?"),
        (["robust,min_score=2"], "min_score"),
        (["robsut"], "Did you mean 'robust'?"),
        (["robust@nowhere"], "is no built checkout"),
        (["robust", "--gate"], "the baseline and another"),
        (["missing.jsonl", "robust"], "missing.jsonl"),
        (["robust", "--save=nowhere/new.jsonl"], "no such folder"),
    ],
)
def test_a_slip_is_named_before_anything_runs(data, capsys, arguments, words):
    assert main([str(data), *arguments]) == 2
    assert words in capsys.readouterr().err
