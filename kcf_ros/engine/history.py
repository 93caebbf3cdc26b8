"""Recent frames, kept so that a late box can start on the frame that it was drawn on."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from ..core.frame import Frame
from ..imaging.shrinking import ShrunkFrame, halved, stored_bytes
from .inputs import Image

# In ns: a stamp may have been through a float, or through a second conversion of a device's clock.
_ROUNDING = 200_000
# Halved once more, a frame would show too little to track in.
_FEWEST_BYTES_TO_HALVE = 300_000


class HeldFrame:
    """An image that is decoded when first read, and once only."""

    def __init__(self, number: int, image: Image, arrival: float, answered: bool) -> None:
        self.number, self.arrival = number, arrival
        # By the camera's clock, once that has been advanced to it.
        self.seconds = 0.0
        self.stamp, self.header = image.stamp, image.header
        # False for one that `max_rate_hz` skipped.
        self.answered = answered
        self.bytes = len(image.data)
        self._content: Frame | Callable[[], Frame] = image.read
        if answered or not image.compressed:
            self.read()

    @property
    def can_shrink(self) -> bool:
        return not callable(self._content) and self.bytes >= _FEWEST_BYTES_TO_HALVE

    @property
    def shrunk(self) -> bool:
        return isinstance(self._content, ShrunkFrame)

    def read(self) -> Frame:
        """In the camera's pixels, even when shrunk. ValueError if a skipped image is broken."""
        if callable(self._content):
            self._content = self._content()
            self.bytes = stored_bytes(self._content)
        return self._content

    def halve(self) -> None:
        self._content = halved(self.read())
        self.bytes = stored_bytes(self._content)


class History:
    def __init__(self) -> None:
        self.frames: deque[HeldFrame] = deque()

    @property
    def newest(self) -> HeldFrame | None:
        return self.frames[-1] if self.frames else None

    def add(self, image: Image, arrival: float, answered: bool) -> HeldFrame:
        """ValueError if the image is broken."""
        number = self.frames[-1].number + 1 if self.frames else 0
        self.frames.append(HeldFrame(number, image, arrival, answered))
        return self.frames[-1]

    def trim(self, now: float, seconds: float, megabytes: float) -> None:
        """Halve the largest frames, oldest first, before any is dropped. The newest stays whole."""
        frames = self.frames
        while len(frames) > 1 and now - frames[0].arrival > seconds:
            frames.popleft()
        while len(frames) > 1 and sum(held.bytes for held in frames) > megabytes * 1e6:
            older = [held for held in frames if held.can_shrink and held is not frames[-1]]
            if older and frames[-1].bytes < megabytes * 1e6:
                max(older, key=lambda held: held.bytes).halve()
            else:
                frames.popleft()

    def find(self, stamp: int) -> HeldFrame | None:
        """The newest frame with this stamp, since a bag that loops repeats them."""
        near = (held for held in reversed(self.frames) if abs(held.stamp - stamp) <= _ROUNDING)
        return min(near, key=lambda held: abs(held.stamp - stamp), default=None)

    def since(self, first: HeldFrame) -> list[HeldFrame]:
        """That frame, and the answered ones after it."""
        return [
            first,
            *(held for held in self.frames if held.answered and held.number > first.number),
        ]

    def after(self, number: int) -> HeldFrame | None:
        """The next answered frame that is still held."""
        first = max(number + 1 - self.frames[0].number, 0)
        later = (self.frames[index] for index in range(first, len(self.frames)))
        return next((held for held in later if held.answered), None)
