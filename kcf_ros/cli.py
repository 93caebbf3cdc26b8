"""The `kcf` command."""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import sys
from pathlib import Path
from typing import Any, NoReturn

from .core.config import DEFAULT_PRESET, PRESET, SETTINGS
from .parameter_file import read_parameters, resolve

_TRACKER_SETTINGS = {"preset": PRESET, **SETTINGS}
_SOURCE_HELP = "a video, a folder of images, a webcam's number, or 'scene' for the built-in one"
_INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    # Read when OpenCV loads, which is why the commands import it late. We name the cause ourselves.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        return arguments.run(arguments)
    except ValueError as error:
        print(f"error: {error}", file=sys.stderr)
    except OSError as error:
        print(f"error: {error.filename or 'output'}: {error.strerror}", file=sys.stderr)
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 1


def _track(arguments: argparse.Namespace) -> int:
    from .offline.numbers import parse_box
    from .offline.outputs import check_outputs
    from .offline.sources import open_source
    from .offline.track import track

    box, config = parse_box(arguments.roi), resolve(_values(arguments))[0]
    outputs = _paths(arguments.csv, arguments.video)
    check_outputs(outputs, _paths(arguments.source, arguments.params))
    finished = track(open_source(arguments.source), box, config, arguments.csv, arguments.video)
    return 0 if finished else _INTERRUPTED


def _bench(arguments: argparse.Namespace) -> int:
    from .offline.bench import bench
    from .offline.contenders import contender, installed_peers
    from .offline.outputs import Output, check_outputs
    from .offline.report import as_json, save_plots, table
    from .offline.sequences import find_sequences

    if not 0 <= arguments.perturb <= 0.5 or not 1 <= arguments.runs <= 100 or arguments.every < 1:
        raise ValueError("--perturb must be 0 to 0.5, --runs 1 to 100, and --every at least 1")
    if arguments.plot and arguments.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"{arguments.plot}: a plot's name must end in .png, .svg or .pdf")
    names = arguments.trackers or [DEFAULT_PRESET, *installed_peers()]
    contenders = {name: contender(name) for name in names}
    sequences = find_sequences(arguments.folder)
    inputs = [path for each in sequences for path in (each.truth_path, each.source.name)]
    check_outputs(_paths(arguments.json, arguments.plot), _paths(*inputs, *names))
    sequences = sequences[:: arguments.every]
    with contextlib.ExitStack() as stack:
        json = arguments.json and stack.enter_context(Output(arguments.json))
        plot = arguments.plot and stack.enter_context(Output(arguments.plot))
        results = bench(sequences, contenders, arguments.perturb, arguments.runs)
        print(f"Sequences: {len(sequences)}\n{table(results)}")
        if json:
            json.draft.write_text(as_json(results))
        if plot:
            save_plots(results, plot.draft)
    return 0


def _studio(arguments: argparse.Namespace) -> int:
    from .studio import open_window

    if arguments.ros and arguments.source:
        raise ValueError("with --ros the picture comes from --image, not from a source")
    values = _values(arguments)
    resolve(values)
    open_window(arguments.source, values, (arguments.image, arguments.node) * arguments.ros)
    return 0


def _values(arguments: argparse.Namespace) -> dict[str, Any]:
    """An option wins over the parameter file."""
    values = read_parameters(arguments.params) if arguments.params else {}
    for name, declared in _TRACKER_SETTINGS.items():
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
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="kcf", description="Try and measure the tracker without a robot.")
    commands = parser.add_subparsers(required=True, metavar="track|bench|studio")

    track = commands.add_parser("track", help="follow a target through a video")
    track.set_defaults(run=_track)
    track.add_argument("source", help=_SOURCE_HELP)
    track.add_argument("--roi", required=True, metavar="X,Y,W,H", help="on the first frame")
    track.add_argument("--csv", type=Path, metavar="FILE", help="write a row for each frame")
    track.add_argument("--video", type=Path, metavar="FILE", help="write the annotated video")
    _add_settings(track)

    bench = commands.add_parser("bench", help="compare trackers on annotated sequences")
    bench.set_defaults(run=_bench)
    bench.add_argument("folder", type=Path, help="one sequence, or a folder of them")
    bench.add_argument(
        "trackers",
        nargs="*",
        default=[],
        help="presets (kcf, or kcf,kernel=linear), parameter files and peers (opencv-csrt); "
        f"by default {DEFAULT_PRESET} and the installed peers",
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
    return parser


def _add_settings(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tracker settings")
    group.add_argument("--params", type=Path, metavar="FILE", help="the node's parameter YAML")
    for name, declared in _TRACKER_SETTINGS.items():
        text = f"{declared.meaning} Takes {declared.allowed}.".replace("%", "%%")
        group.add_argument("--" + name.replace("_", "-"), metavar="VALUE", help=text)
