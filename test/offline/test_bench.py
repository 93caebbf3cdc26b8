"""`kcf bench` and its measures."""

import json
import math

import cv2
import numpy as np
import pytest

from kcf_ros import Box, Estimate
from kcf_ros.offline.measures import Run, measure


def test_measures_worked_by_hand():
    box = Box(0, 0, 100, 100)
    truth = np.array([box, box, box, box, [math.nan] * 4])
    found = [
        (box, True),
        (box.moved(50, 0), True),
        (box, False),
        (box.moved(200, 0), True),
        (box, True),
    ]
    run = Run([Estimate(at, 1, seen) for at, seen in found], [0.001, 0.009, 0.002, 0.004])
    figures = measure(run, truth)
    # An overlap of 1 passes 20 of the 21 thresholds, and one of a third passes 7.
    expected = {"auc": 47 / 84, "precision": 0.5, "held": 0.5, "wrong": 0.4, "ms": 2, "mean_ms": 4}
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_a_table_json_and_plots(kcf, clip, tmp_path):
    mine, results, plot = tmp_path / "$mine^$.yaml", tmp_path / "r.json", tmp_path / "p.png"
    mine.write_text("/**:\n  ros__parameters:\n    preset: kcf\n")
    status, said, _ = kcf("bench", tmp_path, "kcf", mine, "--json", results, "--plot", plot)
    assert status == 0 and "precision" in said and cv2.imread(str(plot)) is not None
    preset, file = (
        each["sequences"]["walk"] for each in json.loads(results.read_text())["trackers"].values()
    )
    assert preset["auc"] == file["auc"] > 0.8

    kcf("bench", clip, "kcf", "--perturb", "0.2", "--json", results)
    assert 0.4 < json.loads(results.read_text())["trackers"]["kcf"]["mean"]["auc"] < preset["auc"]


@pytest.mark.parametrize("rows", [59, 61])
def test_a_count_that_does_not_match_names_the_file(kcf, clip, rows):
    (clip / "groundtruth.txt").write_text("60,70,48,40\n" * rows)
    status, _, error = kcf("bench", clip, "mosse")
    assert status == 1 and f"groundtruth.txt has {rows} boxes" in error and "60 frames" in error
