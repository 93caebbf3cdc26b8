"""The loader of `reid_model`, on small models that are shaped like the usual exports."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from kcf_ros import Tracker, TrackerConfig
from kcf_ros.core.pose import Pose
from kcf_ros.network.graph import Graph
from kcf_ros.network.reid import load_embedder
from testbed.models import BANDS, write_model

onnx = pytest.importorskip("onnx")

# Two things side by side, each of four bands of colour.
COLOURS = np.random.default_rng(0).integers(0, 256, (4, 2, 3), np.uint8)
FRAME = COLOURS.repeat(64, 0).repeat(128, 1)
POSES = [Pose(64 + 128j, 128, 256), Pose(192 + 128j, 128, 256), Pose(64 + 128j, 100, 256)]
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
STANDARD = (
    ((COLOURS[:, [0, 1, 0], ::-1] / 255 - MEAN) / DEVIATION).transpose(1, 2, 0).reshape(3, 12)
)
EXPECTED = STANDARD / np.linalg.norm(STANDARD, axis=1, keepdims=True)


def standardising(scale):
    mean, deviation = (", ".join(map(str, scale * values)) for values in (MEAN, DEVIATION))
    return f"""mean = Constant <value = float[1, 3, 1, 1] {{{mean}}}> ()
        deviation = Constant <value = float[1, 3, 1, 1] {{{deviation}}}> ()
        centred = Sub (raw, mean)  x = Div (centred, deviation) {BANDS}"""


NCHW, VECTOR = "float[1, 3, 256, 128]", "float[N, 12] y"
CHANNELS_FIRST = "= Transpose <perm = [0, 3, 1, 2]> (given)"
# The input, the outputs and the nodes. All give the bands' standardised colours.
EXPORTS = {
    "torchreid": (f"{NCHW} x", VECTOR, BANDS),
    "open batch": ("float[batch, 3, 256, 128] x", VECTOR, BANDS),
    "paddle's open batch": ("float[-1, 3, 256, 128] x", VECTOR, BANDS),
    "batch of two": ("float[2, 3, 256, 128] x", VECTOR, BANDS),
    "open size": ("float[N, 3, H, W] x", VECTOR, BANDS),
    "another size": ("float[1, 3, 32, 8] x", VECTOR, BANDS.replace("64, 128", "8, 8")),
    "channels last": ("float[1, 256, 128, 3] given", VECTOR, f"x {CHANNELS_FIRST} {BANDS}"),
    "fastreid": (f"{NCHW} raw", VECTOR, standardising(255)),
    "takes 0 to 1": (f"{NCHW} raw", VECTOR, standardising(1)),
    "uint8": (
        "uint8[1, 256, 128, 3] given",
        VECTOR,
        f"planes {CHANNELS_FIRST} raw = Cast <to = 1> (planes) {standardising(255)}",
    ),
    "float16": (
        "float16[1, 3, 256, 128] given",
        "float16[1, 12] half",
        f"x = Cast <to = 1> (given) {BANDS} half = Cast <to = 10> (y)",
    ),
    "unsqueezed": (
        f"{NCHW} x",
        "float[1, 12, 1, 1] z",
        f"{BANDS} shape = Constant <value = int64[4] {{1, 12, 1, 1}}> () z = Reshape (y, shape)",
    ),
    "several outputs": (
        f"{NCHW} x",
        "float[1, 3, 4, 1] bands, float[1, 12] classes, float[1, 12] features",
        f"{BANDS} classes = Sigmoid (y) features = Identity (y)",
    ),
}


@pytest.fixture
def runtime():
    pytest.importorskip("onnxruntime")


@pytest.fixture
def opencv(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)


@pytest.fixture(params=["runtime", "opencv"])
def either(request):
    request.getfixturevalue(request.param)


@pytest.mark.parametrize("export", EXPORTS)
def test_the_usual_exports_get_the_picture_that_they_expect(runtime, tmp_path, export):
    model = load_embedder(write_model(tmp_path, *EXPORTS[export]))
    assert_allclose(model.embed(FRAME, POSES), EXPECTED, atol=2e-3)
    assert model.embed(FRAME, []).shape == (0, 12)


@pytest.mark.parametrize("export", EXPORTS)
def test_opencv_gives_the_same_or_names_the_cure(opencv, tmp_path, export):
    try:
        model = load_embedder(write_model(tmp_path, *EXPORTS[export]))
    except ValueError as error:
        assert export not in ("torchreid", "open batch")
        assert "pip install onnxruntime" in str(error) and "\n" not in str(error)
    else:
        assert_allclose(model.embed(FRAME, POSES), EXPECTED, atol=2e-3)


def with_weights(folder, **saving):
    """As older exports are: the weights are among the inputs."""
    nodes = f"{BANDS} z = MatMul (y, weights)"
    path = write_model(folder, f"{NCHW} x, float[12, 12] weights", "float[1, 12] z", nodes)
    model = onnx.load(path)
    weights = onnx.numpy_helper.from_array(-np.eye(12, dtype=np.float32), "weights")
    model.graph.initializer.append(weights)
    onnx.save(model, path, **saving)
    return path


SECOND_FILE = {"save_as_external_data": True, "location": "weights.data", "size_threshold": 0}


@pytest.mark.parametrize("saving", [{}, SECOND_FILE])
def test_weights_are_no_input_and_may_lie_in_a_second_file(runtime, tmp_path, saving):
    model = load_embedder(with_weights(tmp_path, **saving))
    assert_allclose(model.embed(FRAME, POSES), -EXPECTED, atol=2e-3)


def test_a_second_file_that_is_missing_is_named(runtime, tmp_path):
    path = with_weights(tmp_path, **SECOND_FILE)
    (tmp_path / "weights.data").unlink()
    with pytest.raises(ValueError, match=r"weights\.data"):
        load_embedder(path)


def test_opencv_is_not_left_to_run_a_model_without_its_weights(opencv, tmp_path):
    with pytest.raises(ValueError, match=r"second file.*pip install onnxruntime"):
        load_embedder(with_weights(tmp_path, **SECOND_FILE))


FOUR = "shape = Constant <value = int64[3] {1, 3, 4}> () boxes = Reshape (y, shape)"
NO_EMBEDDERS = {
    "gives 1 x 3 x 4 x 1.*detector": (f"{NCHW} x", "float[1, 3, 4, 1] bands", BANDS),
    "gives 1 x 12 and 1 x 3 x 4,": (f"{NCHW} x", f"{VECTOR}, float[1, 3, 4] boxes", BANDS + FOUR),
    "gives 1 x 3 x 1 x 1,": (f"{NCHW} x", "float[1, 3, 1, 1] y", "y = GlobalAveragePool (x)"),
    "takes 2 inputs": (f"{NCHW} x, float[1, 12] b", "float[1, 12] z", BANDS + "z = Add (y, b)"),
    "takes N x 12, not": ("float[N, 12] x", VECTOR, "y = Relu (x)"),
    "takes 1 x 1 x 256 x 128, not": ("float[1, 1, 256, 128] x", VECTOR, BANDS),
    "neither of floats": ("int64[1, 3, 256, 128] x", VECTOR, BANDS),
    "over the limit": ("float[1, 3, 90000, 90000] x", VECTOR, BANDS),
    "NaN": (f"{NCHW} x", "float[1, 12] z", BANDS + "a = Exp (y) b = Neg (a) z = Sqrt (b)"),
    "cannot run it.*Unheard": (f"{NCHW} x", VECTOR, "y = Unheard (x)"),
}


@pytest.mark.parametrize("cause", NO_EMBEDDERS)
def test_another_kind_of_model_is_refused_at_the_start(runtime, tmp_path, cause):
    path = write_model(tmp_path, *NO_EMBEDDERS[cause])
    with pytest.raises(ValueError, match=f"^reid_model {path}: .*{cause}[^\n]*$"):
        Tracker(FRAME, (10, 10, 40, 40), TrackerConfig(reid_model=path))


@pytest.mark.parametrize(
    "content",
    [b"", b"PK\3\4" + bytes(99), b"version https://git-lfs", b"\x80\2}q", b"\x08\1" * 10**6],
    ids=["empty", "zip", "pointer", "pickle", "endless"],
)
def test_a_file_that_is_no_model_is_refused(tmp_path, content):
    (tmp_path / "a.onnx").write_bytes(content)
    with pytest.raises(ValueError, match="no ONNX file"):
        load_embedder(str(tmp_path / "a.onnx"))


def test_a_missing_or_huge_file_or_a_folder_is_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2 * 10**9)
    for name, cause in ("none", "No such file"), ("huge", "limit of 1,000 MB"), ("", "folder"):
        with pytest.raises(ValueError, match=cause):
            load_embedder(str(tmp_path / name))


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    with open(write_model(tmp_path_factory.mktemp("model"), *EXPORTS["fastreid"]), "rb") as file:
        return file.read()


@given(st.data())
def test_a_damaged_file_is_read_or_refused(content, data):
    at, new = data.draw(st.integers(0, len(content))), data.draw(st.binary(max_size=3))
    try:
        graph = Graph(content[:at] + new + content[at + len(new) :] * bool(new))
    except ValueError as error:
        assert "no ONNX file" in str(error)
    else:
        assert all(isinstance(length, int) for each in graph.inputs for length in each.shape)


@pytest.mark.parametrize("last", ["z = Relu (y)", "a = Abs (y) b = Relu (y) z = Div (a, b)"])
def test_an_output_with_no_direction_is_zeros(runtime, tmp_path, last):
    nodes = (
        BANDS.replace("y =", "flat =") + "one = Constant <value = float {1}> () y = Add (flat, one)"
    )
    model = load_embedder(write_model(tmp_path, f"{NCHW} x", "float[1, 12] z", nodes + last))
    black_and_white = np.array([[0, 255]], np.uint8).repeat(256, 0).repeat(128, 1)
    assert_allclose(model.embed(black_and_white, POSES[:2]).any(axis=1), [False, True])


def test_threads_may_share_a_model(either, tmp_path):
    model = load_embedder(write_model(tmp_path))
    with ThreadPoolExecutor(3) as threads:
        rows = threads.map(lambda pose: model.embed(FRAME, [pose])[0], POSES * 30)
    assert_allclose(list(rows), np.tile(EXPECTED, (30, 1)), atol=2e-3)


def test_the_home_folder_is_expanded(either, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path.parent))
    path = write_model(tmp_path).replace(str(tmp_path.parent), "~")
    assert_allclose(load_embedder(path).embed(FRAME, POSES), EXPECTED, atol=2e-3)


def test_importing_the_package_loads_neither_library():
    code = "import sys, kcf_ros; assert not {'cv2', 'onnxruntime'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
