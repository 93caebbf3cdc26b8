"""Which features each regression has. A few dozen videos are few lessons, so each has few."""

from __future__ import annotations

# Whether more of a feature speaks for the target (1), against it (-1) or may do either (0).
SIGNS = {
    name: sign
    for sign, names in {
        1: """peak peak_change sharpness first_similarity view_colours colour_contrast
            usual_contrast contrast young speed shift colour_margin detected
            detection_margin network_logit network_change network_similarity network_overlap
            embedding_similarity embedding_margin""",
        -1: """mismatch colour_loss drift texture_change distance left_the_picture outside shrunk
            distractor_similarity distractor_edges runner_up shrinking misses
            embedding_shortfall unembedded""",
        0: "illumination_change degradation embedded",
    }.items()
    for name in names.split()
}
_ROBUST = {
    "followed clutter": """mismatch peak_change sharpness shift young degradation texture_change
        colour_loss drift contrast speed colour_margin usual_contrast shrinking detected""",
    "followed distractor": """distractor_similarity first_similarity view_colours speed runner_up
        shift colour_margin outside peak_change distractor_edges detected detection_margin""",
    "nearby clutter": """mismatch peak peak_change sharpness contrast speed distance texture_change
        colour_contrast colour_loss shift outside illumination_change runner_up detected
        colour_margin shrunk usual_contrast""",
    "nearby distractor": """distractor_similarity first_similarity view_colours runner_up
        colour_contrast left_the_picture distance outside degradation misses usual_contrast
        distractor_edges shrunk sharpness colour_margin""",
    "returning clutter": """sharpness contrast first_similarity texture_change distance mismatch
        outside colour_loss detected shift colour_contrast colour_margin shrunk""",
    "returning distractor": """sharpness peak view_colours colour_margin runner_up shrunk misses
        detection_margin colour_contrast""",
}
_OF_NETWORK = [name for name in SIGNS if name.startswith("network")]
_OF_EMBEDDER = [name for name in SIGNS if "embed" in name]
# By part and by regression. Each preset is fitted whole. A re-identification model that tells
# nothing must change nothing, so its weights are fitted on top of `robust`'s.
PARTS = {
    "robust": {name: features.split() for name, features in _ROBUST.items()},
    "assisted": {name: features.split() + _OF_NETWORK for name, features in _ROBUST.items()},
    "reid": dict.fromkeys(_ROBUST, _OF_EMBEDDER),
}
