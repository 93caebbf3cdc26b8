"""`kcf model download`, from a server on loopback, and the network as a peer."""

import functools
import hashlib
import http.server
import json
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from kcf_ros import Box
from kcf_ros.core.network import Guesses
from kcf_ros.network import download, files
from kcf_ros.offline.nanotrack_peer import NanoTrackPeer

CONTENTS = {"backbone.onnx": b"one" * 1000, "head.onnx": b"two" * 500}


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The folder that stands in for the maker's."""
    folder = tmp_path / "served"
    folder.mkdir()
    for name, data in CONTENTS.items():
        (folder / name).write_bytes(data)
    listed = [(name, len(d), hashlib.sha256(d).hexdigest()) for name, d in CONTENTS.items()]
    monkeypatch.setattr(files, "FILES", tuple(map(files.ModelFile._make, listed)))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("KCF_MODEL_DIR", str(tmp_path / "new/models"))
    handler = functools.partial(Quiet, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setattr(download, "ADDRESS", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder
        server.shutdown()


def test_a_download_mends_only_what_is_wrong(kcf, served):
    status, said, _ = kcf("model", "download")
    assert status == 0 and "Honglin Chu" in said and "Apache-2.0" in said
    assert files.read_files(files.model_folder()) == list(CONTENTS.values())
    (files.model_folder() / "head.onnx").write_bytes(b"tw")
    (served / "backbone.onnx").unlink()
    assert kcf("model", "download")[0] == 0
    assert files.read_files(files.model_folder()) == list(CONTENTS.values())


@pytest.mark.parametrize("sent", [None, b"two", b"owt" * 500, b"two" * 501])
def test_a_bad_download_leaves_no_file(kcf, served, tmp_path, sent):
    (served / "mirror").mkdir()
    (served / "backbone.onnx").rename(served / "mirror/backbone.onnx")
    if sent:
        (served / "mirror/head.onnx").write_bytes(sent)
    options = "--model-dir", tmp_path / "mine", "--from", f"{download.ADDRESS}/mirror/"
    status, _, error = kcf("model", "download", *options)
    assert status == 1 and ("SHA-256" if sent else "not found") in error and error.count("\n") == 1
    assert os.listdir(tmp_path / "mine") == ["backbone.onnx"]


def test_the_peers_loop_worked_by_hand():
    class Network:
        def template(self, frame, box):
            return None

        def guess(self, template, frame, around):
            centres, sizes = np.full(225, 20 + 10j), np.tile([40.0, 20], (225, 1))
            logits = np.full(225, -9.0)
            # The corner is surer, but the window prefers the middle, which is twice the size.
            centres[112], sizes[112], logits[[0, 112]] = 110 + 80j, (80, 40), (9, np.log(4))
            return Guesses(centres, sizes, logits)

    frame = np.zeros((240, 320, 3), np.uint8)
    box, score, visible = NanoTrackPeer(Network(), frame, Box(80, 70, 40, 20))(frame)
    grown = 1 + 0.348 * 0.8 * np.exp(-0.138)
    assert box == pytest.approx(Box.around(110, 80, 40 * grown, 20 * grown))
    assert score == pytest.approx(0.8) and not visible


@pytest.mark.parametrize(
    "command",
    [
        "bench {} robust nanotrack",
        "bench {} robust assisted",
        "track {}/video.avi --roi 60,70,48,40 --preset assisted",
        "studio --preset assisted",
    ],
)
def test_a_missing_model_or_runtime_is_one_line(kcf, clip, served, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    for cure in ("kcf model download", "pip install onnxruntime"):
        status, said, error = kcf(*(word.format(clip) for word in command.split()))
        assert (status, said) == (1, "") and cure in error and error.count("\n") == 1
        monkeypatch.setenv("KCF_MODEL_DIR", str(served))


@pytest.mark.skipif("KCF_MODEL_DIR" not in os.environ, reason="KCF_MODEL_DIR is not set")
@pytest.mark.parametrize("name", ["nanotrack", "assisted"])
def test_the_real_network(kcf, clip, tmp_path, monkeypatch, name):
    # `robust` follows this target as well, so the accuracy alone does not show that a network ran.
    session, calls = pytest.importorskip("onnxruntime").InferenceSession, []
    run = session.run
    monkeypatch.setattr(session, "run", lambda *given: calls.append(1) or run(*given))
    kcf("bench", clip, name, "--json", tmp_path / "r.json")
    found = json.loads((tmp_path / "r.json").read_text())["trackers"][name]["mean"]
    assert found["auc"] > 0.7 and len(calls) > 2


def test_onnx_runtime_is_told_not_to_report_before_it_is_imported(tmp_path):
    (tmp_path / "onnxruntime.py").write_text("import os; exit(os.getenv('ORT_DISABLE_TELEMETRY'))")
    code = f"import sys; sys.path.insert(0, {str(tmp_path)!r})\n"
    code += "sys.modules.pop('onnxruntime', None)\n"
    code += "from kcf_ros.network.nanotrack import NanoTrack; NanoTrack(b'', b'')"
    environment = {name: v for name, v in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    ran = subprocess.run(
        [sys.executable, "-c", code], env=environment, cwd=tmp_path, capture_output=True
    )
    assert ran.stderr == b"1\n"


@pytest.mark.parametrize("form", ["http://{}/?key=secret", "{}/secret", "http://{}/a b/secret"])
def test_a_mirrors_password_is_not_shown(kcf, served, form):
    address = form.format(download.ADDRESS.removeprefix("http://"))
    status, said, error = kcf("model", "download", "--from", address)
    assert status == 1 and "127.0.0.1" in error and "secret" not in said + error
