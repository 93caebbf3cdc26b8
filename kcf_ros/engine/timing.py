"""Rates, and time by stamps that cannot be relied on."""

from __future__ import annotations

from collections import deque

# No camera is this fast, so a smaller step is a counter or a repeat.
_SHORTEST_STEP = 0.0005
# A stamp that runs ahead of the arrivals by more than this has jumped.
_LONGEST_LEAD = 0.25


class StreamClock:
    """Seconds that only go forward: by a topic's stamps where they are sound, else by arrival."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.stamps_advance = self.by_stamps = True
        # DDS does not say what it overwrote, so this is counted from the gaps between stamps.
        self.missed = 0
        # The usual step. It leans to the short ones, since the long ones span missed messages.
        self.period: float | None = None
        self._steps: deque[float] = deque(maxlen=15)
        self._sound_step, self._was_sound = 0.0, True
        self._last: tuple[int, float] | None = None

    def advance(self, stamp: int, arrival: float) -> float:
        last, self._last = self._last, (stamp, arrival)
        if last:
            step, waited, period = (stamp - last[0]) / 1e9, arrival - last[1], self.period
            self.stamps_advance = step != 0
            sound = _SHORTEST_STEP < step < waited + max(_LONGEST_LEAD, 3 * (period or 1))
            # The step from a broken stamp is no better than the step to it.
            self.by_stamps, self._was_sound = sound and self._was_sound, sound
            if self.by_stamps:
                self._sound_step = period or step
                self.missed += max(int(step / self._sound_step - 0.75), 0) if step < 1 else 0
            else:
                step = max(waited, self._sound_step, _SHORTEST_STEP)
            self._steps.append(step)
            self.period = sorted(self._steps)[len(self._steps) // 4]
            self.seconds += step
        return self.seconds


class RateLimit:
    def __init__(self) -> None:
        self._due = float("-inf")

    def allows(self, now: float, rate_hz: float) -> bool:
        """A rate of zero allows everything."""
        if rate_hz == 0:
            return True
        period = 1 / rate_hz
        self._due = min(self._due, now + period)
        # The slack keeps jitter from halving a camera's rate when it equals the limit.
        if now < self._due - period / 4:
            return False
        self._due = self._due + period if now - self._due < period else now + period
        return True
