"""Data sets in the layouts of their downloads. Each image's brightness is its file's number."""

import json

import cv2
import numpy as np
import pytest

from kcf_ros.offline.sequences import find_sequences

ROW = "11,21,30,40\n"


def lay_out(root, files, **images):
    """`images` gives folders, with `__` for a slash, their number of images."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for name, count in images.items():
        folder = root / name.replace("__", "/")
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(1, count + 1):
            pixels = np.full((2, 2, 3), (*divmod(number, 256), 0), np.uint8)
            cv2.imwrite(str(folder / f"{number:06}.png"), pixels)


def ranges(root):
    found = {}
    for sequence in find_sequences(root):
        numbers = [frame[0, 0] @ (256, 1, 0) for frame in sequence.frames()]
        found[sequence.name] = numbers[0], numbers[-1]
    return found


def test_otb(tmp_path):
    files = {
        "David/groundtruth_rect.txt": ROW * 471,
        "Football1/groundtruth_rect.txt": ROW.replace(",", "\t") * 74,
        "Human4/groundtruth_rect.1.txt": "",
        "Human4/groundtruth_rect.2.txt": ROW * 3,
    }
    lay_out(tmp_path, files, David__img=770, Football1__img=81, Human4__img=3)
    assert ranges(tmp_path) == {"David": (300, 770), "Football1": (1, 74), "Human4.2": (1, 3)}
    assert find_sequences(tmp_path / "David")[0].truth[0].tolist() == [10, 20, 30, 40]


def test_uav123(tmp_path):
    rows = {"UAV123/truck4_1": 577, "UAV123/truck4_2": 24, "UAV123/car1_s": 3, "UAV20L/truck4": 600}
    files = {f"anno/{name}.txt": ROW * count for name, count in rows.items()}
    files["anno/UAV123/att/truck4_1.txt"] = "1,0,0,1,1,0,0,0,1,1,0,0"
    lay_out(tmp_path, files, data_seq__UAV123__truck4=600, data_seq__UAV123__car1_s=3)
    assert ranges(tmp_path) == {"car1_s": (1, 3), "truck4_1": (1, 577), "truck4_2": (577, 600)}
    assert ranges(tmp_path / "anno/UAV20L") == {"truck4": (1, 600)}
    entry = "struct('name','truck4_2','path','x','startFrame',{},'endFrame',{},'nz',6),...\n"
    (tmp_path / "configSeqs.m").write_text(entry.format(3, 10) + entry.format(7, 30))
    assert ranges(tmp_path)["truck4_2"] == (7, 30)


def test_uav123_at_10_frames_a_second(tmp_path):
    files = {"anno/UAV123_10fps/bird1_2.txt": ROW * 235}
    lay_out(tmp_path, files, data_seq__UAV123_10fps__bird1=500)
    assert ranges(tmp_path) == {"bird1_2": (259, 493)}


def test_absences_in_lasot_got10k_and_vot(tmp_path):
    files = {
        "cat/cat-1/groundtruth.txt": ROW * 4,
        "cat/cat-1/full_occlusion.txt": "0,1,0,0",
        "cat/cat-1/out_of_view.txt": "0,0,0,1\n",
        "val/GOT/groundtruth.txt": ROW * 4,
        "val/GOT/absence.label": "0\n1\n0\n0\n",
        "val/GOT/cover.label": "8\n0\n3\n0\n",
        "vot/groundtruth.txt": "m11,21,30,40,0,1200\nm0,0,0,0,0\n11,21,41,21,41,61,11,61\n0\n",
    }
    lay_out(tmp_path, files, **{"cat/cat-1/img": 4, "val/GOT": 4, "vot/color": 4})
    sequences = find_sequences(tmp_path)
    assert [each.name for each in sequences] == ["cat/cat-1", "val/GOT", "vot"]
    for sequence in sequences:
        np.testing.assert_array_equal(sequence.truth, [[11, 21, 30, 40], [np.nan] * 4] * 2)
    (tmp_path / "val/GOT/absence.label").write_text("0\n1\n0\n")
    with pytest.raises(ValueError, match="has 3 flags for 4 boxes"):
        find_sequences(tmp_path)


def test_a_published_box_may_happen_to_move_like_two_corners(tmp_path):
    boxes = [[10, 20, 40, 60], [15, 22, 45, 62], [19, 25, 50, 65]]
    rows = "".join("{},{},{},{}\n".format(*box) for box in boxes)
    lay_out(tmp_path, {"groundtruth.txt": rows, "absence.label": "0\n0\n0\n"}, img=3)
    assert find_sequences(tmp_path)[0].truth.tolist() == boxes


def test_a_broken_frame_does_not_shift_a_range(tmp_path):
    lay_out(tmp_path, {"Football1/groundtruth_rect.txt": ROW * 74}, Football1__img=81)
    (tmp_path / "Football1/img/000005.png").write_bytes(b"")
    with pytest.raises(ValueError, match=r"frame 5 of .* is broken"):
        ranges(tmp_path)


def test_a_bad_sequence_is_named_and_the_rest_are_run(kcf, clip, tmp_path):
    files = {"a/groundtruth.txt": "1,2,3\n", "b/groundtruth.txt": ROW, "c/groundtruth.txt": ROW}
    lay_out(tmp_path, files, a=1, c=1)
    status, said, error = kcf("bench", tmp_path, "mosse", "--json", tmp_path / "r.json")
    assert status == 1 and "Sequences: 1," in said and error.count("\n") == 3
    results = json.loads((tmp_path / "r.json").read_text())
    assert list(results["trackers"]["mosse"]["sequences"]) == ["walk"]
    assert "a row is" in results["skipped"]["a"] and "no video" in results["skipped"]["b"]
    assert "skipped c: the box" in error
