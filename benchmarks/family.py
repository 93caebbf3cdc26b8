"""Every preset and kernel beside the peers, with the plots of docs/: family.py FOLDER"""

from __future__ import annotations

import sys
from pathlib import Path

from matplotlib.figure import Figure

from kcf_ros.core.config import PRESETS
from kcf_ros.core.filter.kernels import KERNELS
from kcf_ros.offline.bench import Results, bench
from kcf_ros.offline.contenders import contender, installed_peers
from kcf_ros.offline.report import means, save_plots, table
from kcf_ros.offline.sequences import find_sequences

_IMAGES = Path(__file__).parents[1] / "docs" / "images"
_OTHER_KERNELS = [f"kcf,kernel={name}" for name in KERNELS if name not in ("gaussian", "linear")]


def plot_accuracy_against_time(results: Results, path: Path) -> None:
    figure = Figure(figsize=(8, 4.6), constrained_layout=True)
    axes = figure.subplots()
    for index, (name, mean) in enumerate(means(results).items()):
        marker = "s" if name.startswith("opencv") else "^" if "," in name else "o"
        axes.plot(mean["mean_ms"], mean["auc"], marker, color=f"C{index}", markersize=8, label=name)
    axes.set(xscale="log", xlabel="Mean time a frame, ms", ylabel="AUC")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    names = [*PRESETS, *_OTHER_KERNELS, *installed_peers()]
    sequences = find_sequences(Path(sys.argv[1]))
    results = bench(sequences, {name: contender(name) for name in names}, 0, 1)
    print(table(results))
    plot_accuracy_against_time(results, _IMAGES / "accuracy-time.png")
    plain = {name: figures for name, figures in results.items() if "," not in name}
    save_plots(plain, _IMAGES / "success.png")


if __name__ == "__main__":
    main()
