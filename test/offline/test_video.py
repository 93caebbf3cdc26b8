"""Videos and folders as sources, and the videos that are written."""

import struct
from fractions import Fraction

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros.offline.outputs import VideoFile
from kcf_ros.offline.sources import open_source
from kcf_ros.offline.sources.timing import Clock
from testbed.stage import Stage, walk

av = pytest.importorskip("av", minversion="14.2", reason="PyAV is not installed")

BOXES = walk(40)
FRAMES = Stage().frames(BOXES)
STEADY = np.arange(40) * 40
UNEVEN = np.cumsum([0] + [20] * 15 + [700] + [100] * 23)


def film(path, milliseconds=STEADY, codec="libx264", sound_seconds=0, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 25, {"g": "8", "deadline": "realtime"})
        stream.width, stream.height, stream.bit_rate = 320, 240, 2_000_000
        if milliseconds is not STEADY:
            stream.codec_context.time_base = Fraction(1, 1000)
        sound = sound_seconds and container.add_stream("libopus", 48000)
        for pixels, at in zip(FRAMES, milliseconds, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, format="bgr24")
            frame.pts, frame.time_base = int(at), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:
            silence = np.zeros((1, 96000 * sound_seconds), np.int16)
            frame = av.AudioFrame.from_ndarray(silence, format="s16", layout="stereo")
            frame.sample_rate, frame.pts = 48000, 0
            container.mux(sound.encode(frame) + sound.encode())
    return path


def on_the_walk(rows):
    return np.abs(rows["x"] - (60 + 2 * rows["frame"])).max() < 3


def has_its_shades(path):
    """The top 8 of these 16 bits have two, which are enough to track this target by."""
    return len(np.unique(next(open_source(str(path)).frames()))) > 100


@pytest.mark.parametrize("name, codec", [("a.mkv", "libx264"), ("a.webm", "libvpx")])
def test_sound_that_outlasts_the_picture(track, tmp_path, name, codec):
    status, error, rows = track(film(tmp_path / name, codec=codec, sound_seconds=5))
    assert (status, error, len(rows)) == (0, "", 40) and on_the_walk(rows)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_uneven_times_are_read_and_written(track, tmp_path, name):
    written = tmp_path / "out.mp4"
    status, error, rows = track(film(tmp_path / name, UNEVEN), "--video", written)
    assert (status, error) == (0, "") and rows["time"] == pytest.approx(UNEVEN / 1000)
    with av.open(str(written)) as container:
        times = [frame.time for frame in container.decode(video=0)]
    assert times == pytest.approx(UNEVEN / 1000, abs=1e-4)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264", "a.flv"])
def test_a_seek_lands_on_its_frame(tmp_path, name):
    source = open_source(str(film(tmp_path / name, UNEVEN if name == "a.mp4" else STEADY)))
    frames = list(source.read())
    assert [frame.number for frame in frames] == list(range(40)) and source.count == 40
    for start in (1, 7, 8, 23, 39):
        found = next(source.read(start))
        assert found[:2] == frames[start][:2] and (found.pixels == frames[start].pixels).all()


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_cut_off_video_gives_what_it_has(track, tmp_path, name):
    path = film(tmp_path / name, **({"movflags": "faststart"} if name == "a.mp4" else {}))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    status, error, rows = track(path)
    assert status == 0 and "cut off" in error and error.count("\n") == 1
    assert 8 <= len(rows) < 40 and on_the_walk(rows[:-3])


@pytest.mark.parametrize("clockwise", [1, 2, 3])
def test_a_phones_rotated_video_is_upright(tmp_path, clockwise):
    path = film(tmp_path / "phone.mov")
    data = bytearray(path.read_bytes())
    cos, sin = (unit << 16 for unit in [(0, 1), (-1, 0), (0, -1)][clockwise - 1])
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, cos, sin, 0, -sin, cos)
    path.write_bytes(data)
    found = next(open_source(str(path)).frames())
    assert np.abs(found - np.rot90(FRAMES[0], -clockwise).astype(float)).mean() < 5


@pytest.mark.parametrize("suffix, colour", [(".png", False), (".tiff", False), (".png", True)])
def test_16_bit_images_of_a_narrow_range(track, tmp_path, suffix, colour):
    for number, frame in enumerate(FRAMES):
        pixels = frame if colour else cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        cv2.imwrite(str(tmp_path / f"{number}{suffix}"), 7500 + pixels.astype(np.uint16))
    status, _, rows = track(tmp_path)
    assert status == 0 and on_the_walk(rows) and rows["visible"].all() and has_its_shades(tmp_path)


def test_16_bit_video_of_a_narrow_range(track, tmp_path):
    with av.open(str(tmp_path / "thermal.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25, width=320, height=240, pix_fmt="gray16le")
        for frame in FRAMES:
            pixels = 7500 + frame[:, :, 1].astype(np.uint16)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="gray16le")))
        container.mux(stream.encode())
    assert on_the_walk(track(tmp_path / "thermal.mkv")[2])
    assert has_its_shades(tmp_path / "thermal.mkv")


def test_no_fault_takes_the_rows_that_were_tracked(track, tmp_path):
    for number, frame in enumerate(FRAMES[:10]):
        cv2.imwrite(str(tmp_path / f"{number}.png"), frame)
    (tmp_path / "4.png").write_bytes(b"")
    status, error, rows = track(tmp_path)
    assert (
        status == 0 and "4.png" in error and rows["frame"].tolist() == [0, 1, 2, 3, 5, 6, 7, 8, 9]
    )
    cv2.imwrite(str(tmp_path / "7.png"), FRAMES[7][:200])
    status, error, rows = track(tmp_path)
    assert status == 0 and "left out 1" in error and on_the_walk(rows[-2:])
    assert rows["visible"].tolist() == [1, 1, 1, 1, 1, 1, 0, 1, 1]


def test_text_is_no_video(track, tmp_path):
    (tmp_path / "groundtruth.txt").write_text("60,70,48,40\n" * 500)
    assert "no video" in track(tmp_path / "groundtruth.txt")[1]


@pytest.mark.parametrize("suffix", [".mp4", ".m4v", ".mov", ".mkv", ".avi", ".webm"])
def test_written_video_is_what_browsers_play(tmp_path, suffix, caplog):
    path = tmp_path / f"out{suffix}"
    with VideoFile(path, 29.97) as file:
        for frame in FRAMES[:10]:
            file.write(frame[:239, :319])
    with av.open(str(path)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("vp9" if suffix == ".webm" else "h264", "yuv420p")
        frames = list(container.decode(video=0))
    assert len(frames) == 10 and frames[9].time - frames[0].time == pytest.approx(
        9 / 29.97, abs=1e-3
    )
    last = frames[9].to_ndarray(format="bgr24")[:239, :319]
    assert np.abs(last - FRAMES[9][:239, :319].astype(float)).mean() < 5
    assert not caplog.text
    if suffix == ".mp4":
        assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


def joined(tmp_path, *parts):
    """MPEG-TS files put end to end, as `cat` does. Each is a first second, a scale and frames."""
    with (tmp_path / "joined.ts").open("wb") as file:
        for begin, scale, frames in parts:
            with av.open(file, "w", "mpegts") as container:
                size = {"width": int(320 * scale), "height": int(240 * scale)}
                stream = container.add_stream("libx264", 25, {"g": "8", "crf": "15"}, **size)
                for number, pixels in enumerate(frames):
                    frame = av.VideoFrame.from_ndarray(pixels, format="bgr24")
                    frame.pts, frame.time_base = begin * 25 + number, Fraction(1, 25)
                    container.mux(stream.encode(frame))
                container.mux(stream.encode())
    return tmp_path / "joined.ts"


@pytest.mark.parametrize("second", [170, 100, 200, 900])
@pytest.mark.parametrize("scale", [1, 0.5, 2])
def test_joined_parts_of_other_times_and_sizes(track, tmp_path, second, scale, monkeypatch):
    path = joined(tmp_path, (200, 1, FRAMES[:20]), (second, scale, FRAMES[20:]))
    status, _, rows = track(path)
    assert status == 0 and on_the_walk(rows) and rows["visible"].all()
    assert rows["time"] == pytest.approx(np.arange(40) / 25)
    assert next(open_source(str(path)).read(30))[:2] == pytest.approx((30, 1.2))
    monkeypatch.setattr("kcf_ros.offline.sources.has_pyav", lambda: False)
    if scale == 1:
        rows = track(path)[2]
        assert len(rows) == 40 and (np.diff(rows["time"]) < 0.2).all()


def encoded(path, codec, *parts):
    """One stream, whose encoder starts anew for each part: a width, a height and a pixel format."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, width=320, height=240, pix_fmt=parts[0][2])
        # With no header of the container's, the first key frame has to bring its own.
        stream.codec_context.flags &= ~av.codec.context.Flags.global_header
        for part, (width, height, pixel_format) in enumerate(parts):
            encoder = av.CodecContext.create(codec, "w")
            encoder.width, encoder.height, encoder.pix_fmt = width, height, pixel_format
            encoder.time_base, encoder.bit_rate = Fraction(1, 25), 2_000_000 + 900_000 * part
            encoder.options = {"deadline": "realtime", "x265-params": "log-level=0", "bf": "0"}
            frames = [av.VideoFrame.from_ndarray(each, "bgr24") for each in FRAMES[6 * part :][:6]]
            for number, frame in enumerate(frames, 6 * part):
                frame.pts = number
            for packet in [each for frame in [*frames, None] for each in encoder.encode(frame)]:
                packet.stream = stream
                container.mux(packet)
    return path


@pytest.mark.parametrize("size", [(320, 240), (160, 120), (640, 480), (240, 240)])
@pytest.mark.parametrize(
    "name, codec",
    [
        *((name, "libx264") for name in ("a.ts", "a.mp4", "a.h264")),
        ("a.ts", "libx265"),
        ("a.ts", "mpeg2video"),
        ("a.avi", "mpeg4"),
        ("a.avi", "mjpeg"),
        ("a.webm", "libvpx"),
        ("a.webm", "libvpx-vp9"),
    ],
)
def test_without_pyav_a_change_of_size_is_refused_with_the_cure(
    track, tmp_path, monkeypatch, name, codec, size
):
    pixel_format = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    path = encoded(tmp_path / name, codec, (320, 240, pixel_format), (*size, pixel_format))
    monkeypatch.setattr("kcf_ros.offline.sources.has_pyav", lambda: False)
    status, error, rows = track(path)
    if size == (320, 240):
        assert (status, error, len(rows)) == (0, "", 12) and on_the_walk(rows)
    else:
        assert status == 1 and rows is None and "pip install 'av" in error
        assert "320 x 240 to {} x {}".format(*size) in error


@pytest.mark.parametrize(
    "codec, formats, cause",
    [("mjpeg", ["yuvj422p", "yuvj420p"], "pixel format"), ("ffv1", ["gray16le"], "8 bits")],
)
def test_without_pyav_other_pixels_that_opencv_garbles_are_refused(
    track, tmp_path, monkeypatch, codec, formats, cause
):
    path = encoded(tmp_path / "a.avi", codec, *((320, 240, each) for each in formats))
    assert on_the_walk(track(path)[2])
    monkeypatch.setattr("kcf_ros.offline.sources.has_pyav", lambda: False)
    status, error, _ = track(path)
    assert status == 1 and cause in error and "pip install 'av" in error


@pytest.mark.parametrize(
    "matrix, shown",
    [
        ((-1, 0, 0, 1), FRAMES[0][:, ::-1]),
        ((1, 0, 0, -1), FRAMES[0][::-1]),
        ((0, 1, 1, 0), FRAMES[0].swapaxes(0, 1)),
        ((0, -1, -1, 0), FRAMES[0].swapaxes(0, 1)[::-1, ::-1]),
    ],
)
def test_a_mirrored_video_is_shown_as_its_matrix_says(tmp_path, matrix, shown):
    path = film(tmp_path / "phone.mov")
    data, (a, b, c, d) = bytearray(path.read_bytes()), (unit << 16 for unit in matrix)
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    assert np.abs(next(open_source(str(path)).frames()) - shown.astype(float)).mean() < 5


def test_pixels_that_are_not_square_keep_their_aspect(track, tmp_path):
    with av.open(str(tmp_path / "wide.mp4"), "w") as container:
        stream = container.add_stream("libx264", 25, width=320, height=240)
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
        for frame in [*(av.VideoFrame.from_ndarray(each, "bgr24") for each in FRAMES), None]:
            container.mux(stream.encode(frame))
    assert on_the_walk(track(tmp_path / "wide.mp4", "--video", tmp_path / "out.mp4")[2])
    with av.open(str(tmp_path / "out.mp4")) as container:
        stream = container.streams.video[0]
        assert stream.width * (stream.sample_aspect_ratio or 1) / stream.height == 2


def test_a_title_that_is_not_utf_8(track, tmp_path):
    path = film(tmp_path / "a.avi")
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4vf"))
    assert len(track(path)[2]) == 40


@given(st.lists(st.none() | st.floats(-1e6, 1e6), min_size=2), st.floats(1, 100))
def test_times_rise_whatever_the_stamps(stamps, rate):
    steps = np.diff(list(map(Clock(rate, steps=(0, 10)).at, stamps)))
    assert (steps > 0).all() and (steps <= 10).all()
