"""Saved targets and photos, through the public functions."""

import io
import json
import os
import resource
import signal
import zipfile

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

from kcf_ros import Box, Portrait, Tracker, TrackerConfig, load_target, save_target
from kcf_ros.saved.folder import load_named, save_named
from kcf_ros.saved.target_file import SavedTarget, read_target
from testbed.stage import Stage, texture, walk

# Higher than wide, and unlike itself under any turn or mirror.
PICTURE = np.ascontiguousarray(texture()[:, :60])
PORTRAITS = [
    Portrait(PICTURE, Box(5.25, 6, 40, 80)),
    Portrait(PICTURE[::2, :, 0], Box(0, 0, 60, 50)),
]
RGB = Image.fromarray(PICTURE[:, :, ::-1])


@pytest.fixture
def path(tmp_path):
    save_target(tmp_path / "a.kcf", PORTRAITS)
    return tmp_path / "a.kcf"


def test_portraits_come_back_as_they_were_and_any_zip_tool_shows_them(path):
    for found, known in zip(load_target(path), PORTRAITS, strict=True):
        assert_array_equal(found.picture, known.picture)
        assert found.box == known.box
    content = np.frombuffer(zipfile.ZipFile(path).read("0.png"), np.uint8)
    assert_array_equal(cv2.imdecode(content, cv2.IMREAD_COLOR), PICTURE)
    assert os.listdir(path.parent) == ["a.kcf"]


def test_a_whole_frame_is_cut_down_to_its_target(path):
    box = Box(900, 500, 100, 100)
    save_target(path, [Portrait(Stage(1280, 720).frame(box), box)])
    ((picture, (x, y, width, height)),) = load_target(path)
    inside = picture[round(y) : round(y + height), round(x) : round(x + width)]
    assert np.abs(inside - texture().astype(int)).mean() < 3


@pytest.mark.parametrize("photo", [False, True])
def test_a_new_tracker_finds_the_target_elsewhere_and_only_once_it_is_there(path, photo):
    stage, boxes = Stage(), walk(20)
    tracker = Tracker(stage.frame(boxes[0]), boxes[0])
    for box in boxes[1:]:
        tracker.update(stage.frame(box))
    if photo:
        path.write_bytes(cv2.imencode(".jpg", cv2.resize(stage.target, (1200, 1000)))[1])
    else:
        save_target(path, tracker.portraits)
    stage.background, there = Stage(seed=5).background, Box(220, 150, 54, 45)
    tracker = Tracker(stage.background, load_target(path))
    assert not any(tracker.update(stage.background).visible for _ in range(30))
    last = [tracker.update(stage.frame(there)) for _ in range(90)][-1]
    assert last.visible and last.box.overlap(there) > 0.5


def test_a_save_that_fails_halfway_leaves_the_old_file(path):
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        with pytest.raises(ValueError, match=r"a\.kcf.*too large"):
            save_target(path, PORTRAITS[::-1])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert path.read_bytes() == before and os.listdir(path.parent) == ["a.kcf"]


@pytest.mark.parametrize("name, cause", [("a.jpg", "must end in .kcf"), ("no/a.kcf", "No such")])
def test_a_bad_place_is_refused(tmp_path, name, cause):
    with pytest.raises(ValueError, match=cause):
        save_target(tmp_path / name, PORTRAITS)
    assert not os.listdir(tmp_path)


def rewrite(path, members=None, **changes):
    with zipfile.ZipFile(path) as old:
        contents = {name: old.read(name) for name in old.namelist()}
    contents["target.json"] = json.dumps(json.loads(contents["target.json"]) | changes)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in (contents | (members or {})).items():
            new.writestr(name, content)


def test_entries_that_a_later_release_adds_do_no_harm(path):
    rewrite(path, {"notes.txt": "a"}, made_on="a robot")
    assert len(load_target(path)) == 2


def as_bytes(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "cause, changes",
    [
        ("format version 2, and this kcf_ros reads up to 1", {"version": 2, "portraits": 0}),
        ("version in its target.json", {"version": "1"}),
        ("no saved target", {"format": "other"}),
        ("box_is_whole", {"box_is_whole": "no"}),
        ("1 to 64 portraits", {"portraits": []}),
        ("1 to 64 portraits", {"portraits": [{"picture": "0.png", "box": [0, 0, 9, 9]}] * 999}),
        ("missing", {"portraits": [{"picture": "9.png", "box": [0, 0, 9, 9]}]}),
        ("picture 1.*outside", {"portraits": [{"picture": "0.png", "box": [500, 0, 9, 9]}]}),
        ("damaged", {"members": {"target.json": "[" * 100_000}}),
        ("1.png is over the limit", {"members": {"1.png": bytes(2_000_000)}}),
        ("512 px", {"members": {"1.png": as_bytes(Image.new("1", (3000, 3000)), "PNG")}}),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(path, cause, changes):
    rewrite(path, **changes)
    with pytest.raises(ValueError, match=f"^{path}: .*{cause}"):
        load_target(path)


@given(st.sampled_from(["kcf", "PNG", "JPEG"]), st.floats(-1, 1), st.binary(max_size=2))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, kind, place, new):
    path = tmp_path_factory.getbasetemp() / "damaged.kcf"
    save_target(path, [Portrait(PICTURE[:9, :9], Box(0, 0, 9, 9))])
    content = path.read_bytes() if kind == "kcf" else as_bytes(RGB, kind)
    at = int(abs(place) * (len(content) - 2))
    path.write_bytes(content[:at] + new + content[at + len(new) :] * bool(new))
    try:
        assert load_target(path) and (new or kind == "PNG")
    except ValueError as error:
        assert str(error).startswith(str(path))


def turned(orientation, by):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return as_bytes(RGB.transpose(by), "JPEG", exif=exif, quality=95, subsampling=0)


def cut_out():
    image = Image.new("RGBA", (200, 200), (255, 0, 0, 0))
    image.paste(RGB, (30, 40))
    return as_bytes(image, "PNG")


PHOTOS = {
    "png": lambda: as_bytes(RGB, "PNG"),
    "progressive": lambda: as_bytes(RGB, "JPEG", progressive=True, quality=95, subsampling=0),
    "held upright": lambda: turned(6, Image.ROTATE_90),
    "upside down": lambda: turned(3, Image.ROTATE_180),
    "mirrored": lambda: turned(2, Image.FLIP_LEFT_RIGHT),
    "cut out": cut_out,
    "palette": lambda: as_bytes(RGB.quantize(), "PNG"),
    "cmyk": lambda: as_bytes(RGB.convert("CMYK"), "JPEG", quality=95),
    "webp": lambda: as_bytes(RGB, "WEBP", lossless=True),
    "16 bits": lambda: cv2.imencode(".png", PICTURE.astype(np.uint16) * 257)[1],
    "12 megapixels": lambda: as_bytes(RGB.resize((2700, 4500)), "JPEG"),
}


@pytest.mark.parametrize("kind", PHOTOS)
def test_a_photo_is_read_as_a_viewer_shows_it_whatever_its_name(path, kind):
    path.write_bytes(PHOTOS[kind]())
    ((picture, box),), box_is_whole, _ = read_target(path)
    assert box == (0, 0, *picture.shape[1::-1]) and not box_is_whole
    assert picture.shape[0] <= 256 and box.width / box.height == pytest.approx(0.6, abs=0.01)
    assert np.abs(cv2.resize(picture, (60, 100)) - PICTURE.astype(int)).mean() < 3


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("type, gain, least", [("u1", 1, 0), ("u2", 257, 0), ("u2", 2, 29000)])
def test_a_gray_photo_keeps_its_contrast(path, suffix, type, gain, least):
    gray = PICTURE[:, :, 1]
    path.write_bytes(cv2.imencode(suffix, gray.astype(type) * gain + least)[1])
    picture = load_target(path)[0].picture
    assert np.corrcoef(picture.flat, gray.flat)[0, 1] > 0.999
    assert picture.std() > 0.8 * gray.std()


NO_PHOTOS = {
    "no saved target, nor a photo": lambda: b"",
    "HEIC.*JPEG": lambda: b"\0\0\0\x18ftypheic" + bytes(50),
    "truncated": lambda: as_bytes(RGB, "JPEG")[:1200],
    "transparent": lambda: as_bytes(Image.new("RGBA", (50, 50)), "PNG"),
    "at least 4 px": lambda: as_bytes(Image.new("L", (900, 5)), "PNG"),
    "over the limit": lambda: as_bytes(Image.new("1", (9000, 9000)), "PNG"),
}


@pytest.mark.parametrize("cause", NO_PHOTOS)
def test_a_bad_photo_is_refused_with_the_cause(path, cause):
    path.write_bytes(NO_PHOTOS[cause]())
    with pytest.raises(ValueError, match=f"^{path}: .*{cause}"):
        load_target(path)


@pytest.mark.parametrize(
    "cause, portraits",
    [
        ("nothing but Portrait", [PORTRAITS[0], (1, 2, 30, 40)]),
        ("nothing but Portrait", [None, PORTRAITS[0]]),
        ("picture 2.*uint8", [PORTRAITS[0], Portrait(PICTURE / 255, Box(0, 0, 9, 9))]),
        ("NumPy array, not Image", [Portrait(RGB, Box(0, 0, 9, 9))]),
        ("shape", [Portrait(np.zeros((9, 9, 4), np.uint8), Box(0, 0, 9, 9))]),
        ("not finite", [Portrait(PICTURE, (0, 0, np.nan, 9))]),
        ("four numbers", [Portrait(PICTURE, None)]),
        ("1 to 64", PORTRAITS * 33),
    ],
)
def test_bad_portraits_are_neither_tracked_nor_saved(path, cause, portraits):
    with pytest.raises(ValueError, match=cause):
        Tracker(PICTURE, portraits)
    with pytest.raises(ValueError, match=cause):
        save_target(path, portraits)
    assert len(load_target(path)) == 2


@given(st.integers(4, 300), st.integers(4, 300), st.booleans(), st.integers(8, 200))
def test_a_portrait_of_any_shape_can_be_searched_for(width, height, gray, frame_side):
    picture = cv2.resize(PICTURE[:, :, 0] if gray else PICTURE, (width, height))
    frame = cv2.resize(PICTURE, (frame_side, 100))
    tracker = Tracker(frame, Portrait(picture, (0, 0, width, height)))
    assert all(np.isfinite(tracker.update(frame).box).all() for _ in range(3))


def test_a_preset_that_cannot_search_says_so():
    with pytest.raises(ValueError, match="needs trust"):
        Tracker(PICTURE, PORTRAITS, TrackerConfig.from_preset("kcf"))


@pytest.mark.parametrize("name", ["owner", "Zoë 2.0", "मालिक", "007", "a.jpg"])
def test_a_name_is_a_file_in_the_folder(tmp_path, name):
    folder = str(tmp_path / "new" / "targets")
    save_named(folder, name, SavedTarget(PORTRAITS, False, "person"))
    assert os.listdir(folder) == [f"{name}.kcf"]
    for spelling in name, f" {name}\n", f"{name}.kcf":
        assert load_named(folder, spelling)[1:] == (False, "person")


def test_a_photo_in_the_folder_goes_by_its_whole_name(tmp_path):
    RGB.save(tmp_path / "me.png")
    assert_array_equal(load_named(str(tmp_path), "me.png").portraits[0].picture, PICTURE)


@pytest.mark.parametrize(
    "name", ["", " ", "..", "../a", "b/c", "b\\c", "a\0", "a\nb", "ü" * 101, None]
)
def test_a_name_is_never_a_path(path, name):
    folder = path.parent / "targets"
    name = str(path) if name is None else name
    with pytest.raises(ValueError, match="is no name"):
        load_named(str(folder), name)
    with pytest.raises(ValueError, match="is no name"):
        save_named(str(folder), name, SavedTarget(PORTRAITS))
    assert not folder.exists()
