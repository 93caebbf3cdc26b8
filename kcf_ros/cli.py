"""The `kcf` command."""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
import os
import re
import sys
from pathlib import Path
from typing import Any, NoReturn

from tqdm import tqdm

from .addresses import host
from .core.config import DEFAULT_PRESET
from .engine.inputs import Choose, Click, Command, Load
from .extras import install_command
from .files import Output
from .parameter_file import PARAMETERS, read_parameters, resolve
from .saved.target_file import SUFFIX, check_place, read_target
from .tracker import prepare

# These are about the node's subscriptions, and the outputs that only it has.
_ROS_ONLY = re.compile(
    "image_transport|reliability|debug_.*|rectified|horizontal_fov|.*_frame|depth_.*|"
    "target_(height|dir)|turned_boxes"
)
_OPTIONS = {name: each for name, each in PARAMETERS.items() if not _ROS_ONLY.fullmatch(name)}
_SOURCE_HELP = (
    "a video, a bag, a folder of images, an rtsp:// or http:// address, a webcam's number, "
    "or 'scene' for the built-in one"
)
_INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    # Read when OpenCV loads, which is why the commands import it late. We name the cause ourselves.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        if arguments.run is not _download and not importlib.util.find_spec("cv2"):
            raise ValueError(f"kcf needs OpenCV. Run: {install_command('opencv-python-headless')}")
        return arguments.run(arguments)
    except ValueError as error:
        _say(f"error: {error}")
    except OSError as error:
        _say(f"error: {error.filename or 'output'}: {error.strerror}")
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 1


def _track(arguments: argparse.Namespace) -> int:
    from .offline.outputs import check_outputs
    from .offline.run import Run
    from .offline.sources import Incomplete, TimedFrame, open_source
    from .offline.track import track

    def start(first: TimedFrame) -> Run:
        return Run(source, first, commands, config, settings, lambda text: _say(f"warning: {text}"))

    config, settings = resolve(_values(arguments))
    commands = _first_commands(arguments, settings.target)
    prepare(config)
    outputs = _paths(arguments.csv, arguments.video, arguments.save_target)
    inputs = _paths(arguments.source, arguments.params, settings.target, config.reid_model)
    check_outputs(outputs, inputs)
    if arguments.save_target:
        # It is written at the end, but a fault must show now.
        check_place(arguments.save_target)
    source = open_source(arguments.source, arguments.topic, arguments.detections)
    try:
        finished = track(source, start, arguments.csv, arguments.video, arguments.save_target)
    except Incomplete as note:
        _say(f"warning: {note}")
        return 0
    return 0 if finished else _INTERRUPTED


def _first_commands(arguments: argparse.Namespace, target: str) -> list[Command]:
    """What the engine is told on the first frame."""
    from .offline.numbers import parse_box, parse_pixels

    if arguments.target and (arguments.roi, arguments.point) != (None, None):
        arguments.parser.error("argument --target: not allowed with --roi or --point")
    if arguments.roi is not None:
        return [Choose(parse_box(arguments.roi))]
    if arguments.point is not None:
        x, y = parse_pixels(arguments.point, "the point", "x,y")
        return [Click(x, y)]
    if target:
        return [Load.of(read_target(target))]
    if not arguments.detections:
        arguments.parser.error(
            "one of the arguments --roi --point --target --detections is required"
        )
    return []


def _bench(arguments: argparse.Namespace) -> int:
    from .offline.bench import bench
    from .offline.contenders import contender, installed_peers
    from .offline.outputs import check_outputs
    from .offline.report import as_json, blank_figure, save_plots, table
    from .offline.sequences import find_sequences

    if not 0 <= arguments.perturb <= 0.5 or not 1 <= arguments.runs <= 100 or arguments.every < 1:
        raise ValueError("--perturb must be 0 to 0.5, --runs 1 to 100, and --every at least 1")
    if arguments.plot and arguments.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"{arguments.plot}: a plot's name must end in .png, .svg or .pdf")
    figure = arguments.plot and blank_figure()
    names = arguments.trackers or [DEFAULT_PRESET, *installed_peers()]
    contenders = {name: contender(name) for name in names}
    skipped: dict[str, str] = {}

    def skip(name: str, cause: str) -> None:
        skipped[name] = cause
        _say(f"error: skipped {name}: {cause}")

    sequences = find_sequences(arguments.folder, arguments.topic, arguments.every, skip)
    inputs = [path for each in sequences for path in (each.truth_path, each.source.name)]
    check_outputs(_paths(arguments.json, arguments.plot), _paths(*inputs, *names))
    with contextlib.ExitStack() as stack:
        json = arguments.json and stack.enter_context(Output(arguments.json))
        plot = arguments.plot and stack.enter_context(Output(arguments.plot))
        results = bench(sequences, contenders, arguments.perturb, arguments.runs, skip)
        if not (done := len(results[names[0]])):
            raise ValueError("no sequence could be used")
        note = f", without the {len(skipped)} skipped" if skipped else ""
        print(f"Sequences: {done}{note}\n{table(results)}")
        if json:
            json.draft.write_text(as_json(results, skipped))
        if plot:
            save_plots(results, figure, plot.draft)
    return 1 if skipped else 0


def _studio(arguments: argparse.Namespace) -> int:
    from .studio import open_window

    if arguments.ros and (arguments.source or arguments.topic or arguments.detections):
        raise ValueError("with --ros the picture comes from --image, not from a source")
    values = _values(arguments)
    config = resolve(values)[0]
    if not arguments.ros:
        prepare(config)
    elif values:
        print("warning: the node keeps its settings; change them in the window", file=sys.stderr)
    remote = (arguments.image, arguments.node) * arguments.ros
    open_window(arguments.source, arguments.topic, arguments.detections, values, remote)
    return 0


def _download(arguments: argparse.Namespace) -> int:
    from .network.download import ADDRESS, download
    from .network.files import model_folder

    download(model_folder(arguments.model_dir), arguments.address or ADDRESS)
    return 0


def _say(text: str) -> None:
    tqdm.write(_printable(text), sys.stderr)


def _printable(text: str) -> str:
    """A message quotes files, whose line breaks and escape codes must not reach the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _values(arguments: argparse.Namespace) -> dict[str, Any]:
    """An option wins over the parameter file."""
    values = read_parameters(arguments.params) if arguments.params else {}
    for name, declared in _OPTIONS.items():
        if getattr(arguments, name) is not None:
            values[name] = declared.check(getattr(arguments, name))
    return values


def _paths(*names: str | Path | None) -> list[Path]:
    return [Path(name) for name in names if name]


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        # So that an ROI which starts left of the frame, -5,10,40,40, is not taken for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        message = re.sub(r"[^\s']*(:/|@|\?|&)[^\s']*", lambda word: host(word[0]), message)
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="kcf", description="Try and measure the tracker without a robot.")
    commands = parser.add_subparsers(required=True, metavar="track|bench|studio|model")

    track = commands.add_parser("track", help="follow a target through a video")
    track.set_defaults(run=_track, parser=track)
    track.add_argument("source", help=_SOURCE_HELP)
    target = track.add_mutually_exclusive_group()
    target.add_argument("--roi", metavar="X,Y,W,H", help="the target's box on the first frame")
    target.add_argument("--point", metavar="X,Y", help="or a point on it; its box is then found")
    track.add_argument("--csv", type=Path, metavar="FILE", help="write a row for each frame")
    track.add_argument("--video", type=Path, metavar="FILE", help="write the annotated video")
    track.add_argument(
        "--save-target",
        type=Path,
        metavar=f"FILE{SUFFIX}",
        help="save the target at the end, for --target or a node to find again",
    )
    _add_settings(track)

    bench = commands.add_parser("bench", help="compare trackers on annotated sequences")
    bench.set_defaults(run=_bench)
    bench.add_argument("folder", type=Path, help="one sequence, or a folder of them")
    bench.add_argument(
        "trackers",
        nargs="*",
        default=[],
        help="presets (kcf, or kcf,kernel=linear), parameter files and peers (opencv-csrt, "
        "opencv-tld, nanotrack); "
        f"by default {DEFAULT_PRESET} and OpenCV's faster trackers",
    )
    bench.add_argument("--json", type=Path, metavar="FILE", help="write each sequence's figures")
    bench.add_argument("--plot", type=Path, metavar="FILE", help="draw success and precision")
    bench.add_argument(
        "--perturb",
        type=float,
        default=0.0,
        metavar="SHARE",
        help="move and resize the first box by up to this share of its size",
    )
    bench.add_argument("--runs", type=int, default=3, help="perturbed boxes a sequence (3)")
    bench.add_argument("--every", type=int, default=1, metavar="N", help="every Nth sequence")

    studio = commands.add_parser("studio", help="draw a box in a window")
    studio.set_defaults(run=_studio)
    studio.add_argument("source", nargs="?", help=_SOURCE_HELP)
    studio.add_argument("--ros", action="store_true", help="control a running node")
    studio.add_argument("--image", default="", metavar="TOPIC", help="by default the node's input")
    studio.add_argument("--node", default="/kcf_tracker", help="its full name (/kcf_tracker)")
    _add_settings(studio)

    model = commands.add_parser("model", help="get the network of the preset assisted")
    actions = model.add_subparsers(required=True, metavar="download")
    download = actions.add_parser("download", help="fetch and check NanoTrack v3's two files")
    download.set_defaults(run=_download)
    download.add_argument(
        "--model-dir",
        default="",
        metavar="FOLDER",
        help="else KCF_MODEL_DIR, else ~/.cache/kcf_ros",
    )
    download.add_argument("--from", dest="address", metavar="URL", help="a mirror's folder")

    for command in (track, bench, studio):
        command.add_argument("--topic", default="", help="a bag's image topic, if it has several")
    for command in (track, studio):
        command.add_argument(
            "--detections", default="", metavar="TOPIC", help="a bag's topic of a detector's boxes"
        )
    return parser


def _add_settings(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("settings of the tracker and its node")
    group.add_argument("--params", type=Path, metavar="FILE", help="the node's parameter YAML")
    for name, declared in _OPTIONS.items():
        text = f"{declared.meaning} Takes {declared.allowed}.".replace("%", "%%")
        group.add_argument("--" + name.replace("_", "-"), metavar="VALUE", help=text)
