"""Which features each regression has, and which sign their weights must keep."""

from __future__ import annotations

from kcf_ros.core.tracking.features import Features, Situation

# Whether more of a feature speaks for the target (1), against it (-1) or may do either (0).
SIGNS = {
    name: sign
    for sign, names in {
        1: """peak_change sharpness first_similarity view_similarity view_colours colour_contrast
            contrast young speed shift detection_margin network_logit network_change
            network_similarity network_overlap embedding_similarity embedding_margin""",
        -1: """colour_loss drift texture_change distractor_lead distractor_match
            distance outside shrunk
            embedding_shortfall unembedded""",
        0: "illumination_change degradation embedded",
    }.items()
    for name in names.split()
}
_OF_NETWORK = [name for name in SIGNS if name.startswith("network")]
_OF_EMBEDDER = [name for name in SIGNS if "embed" in name]


def _all_but(*left_out: str) -> list[str]:
    return [name for name in (*Features._fields, "detection_margin") if name not in left_out]


# By a return, the last place is as likely a stranger's. Lessons hold too few returns in a changed
# picture to tell what that is worth.
_ROBUST = {
    Situation.FOLLOWED.value: _all_but("distractor_lead"),
    Situation.NEARBY.value: _all_but(),
    Situation.RETURNING.value: _all_but("distance", "illumination_change", "degradation"),
}
# By part and by situation. Each preset is fitted whole. A re-identification model that tells
# nothing must change nothing, so its weights are fitted on top of `robust`'s.
PARTS = {
    "robust": _ROBUST,
    "assisted": {name: features + _OF_NETWORK for name, features in _ROBUST.items()},
    "reid": dict.fromkeys(_ROBUST, _OF_EMBEDDER),
}
