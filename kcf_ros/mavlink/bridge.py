"""The camera and the gimbal on one link."""

from __future__ import annotations

from collections.abc import Callable

from pymavlink.dialects.v20 import common as mav

from .camera import Camera
from .choices import Tracker
from .gimbal import Gimbal
from .link import Link
from .notices import Notices
from .settings import MavlinkSettings
from .sight import Sight


class Bridge:
    """Keep `sight` up to date, and call `tick` as often as the gimbal is to be sent a goal."""

    def __init__(
        self, settings: MavlinkSettings, link: Link, tracker: Tracker, log: Callable[[str], None]
    ) -> None:
        sender = mav.MAVLink(link, settings.system_id, settings.component_id)
        notices = Notices(sender, log)
        self.sight = Sight(settings.video_delay)
        self.gimbal = Gimbal(sender, self.sight, notices)
        self._camera = Camera(sender, tracker, self.sight, notices)
        self._link = link

    def tick(self, now: float) -> None:
        for message in self._link.receive(now):
            self._camera.hear(message, now)
            self.gimbal.hear(message, now)
        self._camera.tick(now)
        self.gimbal.tick(now)

    def hear_outcome(self, ticket: str, id: str, refusal: str, now: float) -> None:
        """Of anyone's choice, with the target's id or the reason; or of a stop, with neither."""
        self._camera.hear_outcome(ticket, id, refusal, now)
        if id:
            self.gimbal.reclaim_for(id)

    def close(self, now: float) -> None:
        self.gimbal.release(now)
        self._link.close()
