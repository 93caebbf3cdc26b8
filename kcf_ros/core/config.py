"""The tracker's settings and presets."""

from __future__ import annotations

import dataclasses
from typing import Any

from .filter.features import FEATURES
from .filter.kernels import ADDITIVE_KERNELS, KERNELS
from .settings import Setting, check_fields, nearest, setting, settings_of

# Eight times the numbers whose prime factors the FFT has butterflies for.
PATCH_SIZES = (48, 64, 72, 80, 96, 120, 128, 144, 160, 192, 200, 216, 240, 256)


class _Unset(float):
    """A default that gives way to another setting's."""


# With trust the score is a probability; without, it is the filter's peak.
_LEAST_PROBABILITY, _LEAST_PEAK = _Unset(0.7), 0.2


@dataclasses.dataclass(frozen=True)
class TrackerConfig:
    """The defaults are the preset `robust`."""

    kernel: str = setting("linear", "How two patches are compared.", choices=KERNELS)
    features: str = setting("hog+color", "What the filter sees of a patch.", choices=FEATURES)
    update_rate: float = setting(
        0.02, "The learning rate: higher follows change but drifts; 0 freezes the model.", 0, 1
    )
    min_score: float = setting(
        _LEAST_PROBABILITY,
        "Lowest score of a visible target: higher is surer, and gives up sooner.",
        0,
        1,
    )
    filter: str = setting(
        "dual", "dual is KCF; primal is MOSSE's, and has no kernel.", choices=("dual", "primal")
    )
    kernel_sigma: float = setting(0.0, "The Gaussian kernel's width; 0 suits the features.", 0, 10)
    regularization: float = setting(2e-4, "The ridge regression's lambda.", 1e-6, 1)
    window: float = setting(
        2.3, "The window's side over the box's: higher allows speed but adds background.", 1.5, 5
    )
    even_margins: bool = setting(True, "Give a long box the same margin on all four sides.")
    label_sigma: float = setting(0.11, "The label's width over the box's side.", 0.02, 0.5)
    patch_size: int = setting(
        80, "Pixels that the window is resampled to (half that without HOG).", 48, 256
    )
    scale: bool = setting(True, "Follow the target's size and shape.")
    color_weight: float = setting(
        0.6, "The colour histogram's say in where the target is; 0 turns it off.", 0, 2
    )
    trust: bool = setting(True, "Judge each frame by the box alone, and learn only if it passes.")
    search: bool = setting(True, "With trust, search the frame for an unseen target.")
    network: bool = setting(False, "With trust, ask NanoTrack for a second opinion now and then.")
    model_dir: str = setting(
        "", "The folder of the network's files; if empty, KCF_MODEL_DIR, else the user's cache."
    )

    reid_model: str = setting(
        "", "With trust, an ONNX re-identification model that judges who is who; empty uses none."
    )

    def __post_init__(self) -> None:
        unset = self.min_score is _LEAST_PROBABILITY
        check_fields(self)
        if unset and not self.trust:
            object.__setattr__(self, "min_score", _LEAST_PEAK)
        if self.patch_size not in PATCH_SIZES:
            sizes = ", ".join(map(str, PATCH_SIZES))
            raise ValueError(f"patch_size must be one of {sizes}, not {self.patch_size}")
        if self.network and not self.trust:
            raise ValueError("network needs trust, which decides when to ask it: set trust to true")
        if self.reid_model and not self.trust:
            raise ValueError("reid_model needs trust, which weighs its word: set trust to true")
        if self.kernel in ADDITIVE_KERNELS and self.features != "hog":
            raise ValueError(
                f"the kernel {self.kernel} needs features that are never negative, and "
                f"{self.features} can be: set features to hog"
            )

    @classmethod
    def from_preset(cls, name: str, /, **changes: Any) -> TrackerConfig:
        for changed in changes:
            if changed not in SETTINGS:
                raise ValueError(f"there is no setting '{changed}'.{nearest(changed, SETTINGS)}")
        return cls(**{**PRESETS[PRESET.check(name)], **changes})


_KCF = {
    "kernel": "gaussian",
    "features": "hog",
    "update_rate": 0.02,
    "regularization": 1e-4,
    "window": 2.5,
    "even_margins": False,
    "label_sigma": 0.1,
    "patch_size": 80,
    "scale": False,
    "color_weight": 0.0,
    "trust": False,
    "search": False,
}
_CSK = {**_KCF, "features": "gray", "update_rate": 0.075, "patch_size": 128}

DEFAULT_PRESET = "robust"
PRESETS: dict[str, dict[str, Any]] = {
    "robust": {},
    "assisted": {"network": True},
    "kcf": _KCF,
    "dcf": {**_KCF, "kernel": "linear"},
    "csk": _CSK,
    "mosse": {**_CSK, "kernel": "linear", "filter": "primal", "patch_size": 96, "window": 2.0},
    "multiscale": {**_KCF, "scale": True, "patch_size": 96},
}
PRESET = Setting(
    "preset", DEFAULT_PRESET, "The defaults of the tracker's settings.", choices=tuple(PRESETS)
)
SETTINGS = settings_of(TrackerConfig)
