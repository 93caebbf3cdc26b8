"""What sources other than the filter have said of a hypothesis, and the features that it makes.

To add a kind of evidence: give it a field of `Evidence`; send it in an `Observation`; turn it into
features here; name those in `fitting/features.py`; and run `make fit`.
"""

from __future__ import annotations

from math import exp
from typing import NamedTuple

from ..box import clip
from ..recognition.embeddings import Recognition

# Seconds after which a source's word counts for a third, and for which the network's holds.
_DETECTOR_FADES, _EMBEDDER_FADES, _CALLER_FADES, _NETWORK_HOLDS = 0.8, 1.5, 1.65, 0.6
# The log-odds of a class that the target has seldom had. Annotated video has one class only.
_OTHER_CLASS = -1.5
# The similarity and the margin from which an embedder is taken to know the target.
_KNOWN_SIMILARITY, _KNOWN_MARGIN = 0.45, 0.15


class Detected(NamedTuple):
    seconds: float
    # How much more like the target its detection is than any other is.
    margin: float
    is_other_class: bool = False


class Verified(NamedTuple):
    """By the network."""

    seconds: float
    logit: float
    # From the target's usual logit.
    change: float
    # The cosine of its features with the target's usual ones.
    similarity: float
    # Of the network's box with the filter's.
    overlap: float


class Recognised(NamedTuple):
    """A running mean of what the embedder made of so many of a hypothesis's boxes."""

    seconds: float
    recognition: Recognition
    looks: int


class Vouched(NamedTuple):
    """By the caller."""

    seconds: float
    logit: float

    def logit_at(self, seconds: float) -> float:
        return self.logit * exp((self.seconds - seconds) / _CALLER_FADES)


class Evidence(NamedTuple):
    """The latest word of each source."""

    detected: Detected | None = None
    verified: Verified | None = None
    recognised: Recognised | None = None
    vouched: Vouched | None = None

    def updated(self, news: Evidence) -> Evidence:
        if news is NO_EVIDENCE:
            return self
        return Evidence._make(new or old for new, old in zip(news, self, strict=True))

    def is_verified(self, seconds: float) -> bool:
        """Whether the network has looked at it lately."""
        return self.verified is not None and seconds - self.verified.seconds < _NETWORK_HOLDS

    @property
    def is_recognised(self) -> bool:
        """By something better than colour, twice, and as the target rather than any known other."""
        if not self.recognised or self.recognised.looks < 2:
            return False
        found = self.recognised.recognition
        known = min(found.similarity / _KNOWN_SIMILARITY, found.margin / _KNOWN_MARGIN)
        return found.reliability * known >= 1

    @property
    def is_refuted(self) -> bool:
        """By an embedder that tells the target from others, and finds it no closer than those."""
        found = self.recognised.recognition if self.recognised else Recognition()
        return found.reliability > 0.5 and found.similarity < 0

    def given_logit(self, seconds: float, is_followed: bool) -> float:
        """The log-odds that need no fit."""
        logit = self.vouched.logit_at(seconds) if self.vouched else 0.0
        if self.detected and self.detected.is_other_class and not is_followed:
            logit += _OTHER_CLASS
        return logit


NO_EVIDENCE = Evidence()


class EvidenceFeatures(NamedTuple):
    """The names are the keys of weights.json. Each is 0 where its source is silent."""

    # See `Detected`.
    detection_margin: float = 0.0

    # See `Verified`.
    network_logit: float = 0.0
    network_change: float = 0.0
    network_similarity: float = 0.0
    network_overlap: float = 0.0

    # All in step with the embedder's reliability: see `Recognition`.
    embedded: float = 0.0
    embedding_similarity: float = 0.0
    embedding_margin: float = 0.0
    embedding_shortfall: float = 0.0
    unembedded: float = 0.0

    @classmethod
    def of(cls, evidence: Evidence, seconds: float, reliability: float) -> EvidenceFeatures:
        if evidence is NO_EVIDENCE and not reliability:
            return SILENCE
        values = {}
        if detected := evidence.detected:
            weight = exp((detected.seconds - seconds) / _DETECTOR_FADES)
            values["detection_margin"] = weight * clip(detected.margin, 0, 0.4)
        if verified := evidence.verified:
            values |= {
                "network_logit": clip(verified.logit, -2, 12),
                "network_change": clip(verified.change, -8, 0),
                "network_similarity": verified.similarity,
                "network_overlap": verified.overlap,
            }
        if recognised := evidence.recognised:
            found = recognised.recognition
            weight = found.reliability * exp((recognised.seconds - seconds) / _EMBEDDER_FADES)
            values |= {
                "embedded": weight,
                "embedding_similarity": weight * clip(found.similarity, 0, 0.65),
                "embedding_margin": weight * clip(found.margin, -0.4, 0.5),
                "embedding_shortfall": weight * max(found.shortfall, 0),
            }
        else:
            values["unembedded"] = reliability
        return cls(**values)


SILENCE = EvidenceFeatures()
