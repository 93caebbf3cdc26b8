"""The picture, fitted to the window or zoomed, on which the target is chosen."""

from __future__ import annotations

import math
import tkinter as tk
from collections.abc import Callable

import cv2
import numpy as np

from ..core.box import Box
from ..draw import overlay
from ..tracker import box_at_point
from .style import MUTED, PANEL, STAGE, TEXT
from .view import View

_ZOOM_STEP, _MOST_ZOOM = 1.25, 32.0
# A hand moves this many of the screen's pixels during a click.
_CLICK_PIXELS = 3


def photo(master: tk.Misc, picture: np.ndarray) -> tk.PhotoImage:
    return tk.PhotoImage(master=master, data=cv2.imencode(".ppm", picture)[1].tobytes())


class Picture(tk.Canvas):
    """It stands still during a drag. A click beside the frame ends with no box."""

    def __init__(
        self,
        parent: tk.Misc,
        hint: str,
        on_press: Callable[[], None],
        on_release: Callable[[View, Box | None], None],
    ) -> None:
        super().__init__(parent, background=STAGE, highlightthickness=0, cursor="crosshair")
        self.view: View | None = None
        # Where the whole frame lies; zoomed, it reaches past the canvas.
        self.area = Box(0, 0, 1, 1)
        # The point of the frame, if the last choice was a click and no drag.
        self.clicked: tuple[float, float] | None = None
        self._zoom = 1.0
        self._hint, self._on_press, self._on_release = hint, on_press, on_release
        self._corner: tuple[int, int] | None = None
        self._grip = (0, 0)
        self._paused = False
        self.bind("<Configure>", lambda _: self._draw())
        self.bind("<ButtonPress-1>", self._press)
        self.bind("<B1-Motion>", self._drag)
        self.bind("<ButtonRelease-1>", self._release)
        # Before Tk 9, X11's wheel is two buttons.
        for event in ("<MouseWheel>", "<Button-4>", "<Button-5>"):
            self.bind(event, self._wheel)
        for button in (2, 3):
            self.bind(f"<ButtonPress-{button}>", self._take_grip)
            self.bind(f"<B{button}-Motion>", self._pan)

    def show(self, view: View) -> None:
        if view is not self.view and self._corner is None:
            if self.view and self.view.frame.shape[:2] != view.frame.shape[:2]:
                self._zoom = 1.0
            self.view = view
            self._draw()

    def show_paused(self, paused: bool) -> None:
        self._paused = paused
        self.itemconfigure("paused", state="normal" if paused else "hidden")

    def _draw(self) -> None:
        self.delete("all")
        room = Box(0, 0, self.winfo_width(), self.winfo_height())
        if self.view is None:
            self.create_text(*room.centre, text=self._hint, fill=MUTED)
            return
        height, width = self.view.frame.shape[:2]
        scale = min(room.width / width, room.height / height) * self._zoom
        area = self.area = Box(
            _placed(self.area.x, width * scale, room.width),
            _placed(self.area.y, height * scale, room.height),
            width * scale,
            height * scale,
        )
        left, top = (max(math.floor(-start / scale), 0) for start in area[:2])
        right = math.ceil((room.width - area.x) / scale)
        bottom = math.ceil((room.height - area.y) / scale)
        part = self.view.frame[top:bottom, left:right]
        size = [max(round(side * scale), 1) for side in part.shape[1::-1]]
        smooth = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR

        def shown(box: Box) -> Box:
            return Box(*(value * scale for value in box.moved(-left, -top)))

        marks = [mark.zoomed(scale, left, top) for mark in self.view.marks]
        boxes = [(shown(box), believed) for box, believed in self.view.detector_boxes]
        picture = cv2.resize(part, size, interpolation=smooth)
        self._photo = photo(self, overlay(picture, marks, detector_boxes=boxes))
        corner = area.x + left * scale, area.y + top * scale
        self.create_image(*corner, image=self._photo, anchor="nw")
        self.create_rectangle(8, 8, 36, 36, fill=PANEL, width=0, tags="paused")
        for x in (18, 26):
            self.create_line(x, 15, x, 29, fill=TEXT, width=4, tags="paused")
        self.show_paused(self._paused)

    def _wheel(self, event: tk.Event) -> None:
        """The point under the pointer stays there."""
        if self._corner is None:
            step = _ZOOM_STEP if event.num == 4 or event.delta > 0 else 1 / _ZOOM_STEP
            before, self._zoom = self._zoom, min(max(self._zoom * step, 1), _MOST_ZOOM)
            gain = self._zoom / before - 1
            area = self.area
            self.area = area.moved((area.x - event.x) * gain, (area.y - event.y) * gain)
            self._draw()

    def _take_grip(self, event: tk.Event) -> None:
        self._grip = event.x, event.y

    def _pan(self, event: tk.Event) -> None:
        if self._corner is None:
            self.area = self.area.moved(event.x - self._grip[0], event.y - self._grip[1])
            self._take_grip(event)
            self._draw()

    def _press(self, event: tk.Event) -> None:
        if self.view:
            self._corner = (event.x, event.y)
            self._on_press()

    def _drag(self, event: tk.Event) -> None:
        if self._corner:
            self.delete("band")
            corners = (*self._corner, event.x, event.y)
            self.create_rectangle(corners, outline=TEXT, width=2, dash=(6, 3), tags="band")

    def _release(self, event: tk.Event) -> None:
        if self._corner is None or self.view is None:
            return
        (left, right), (top, bottom) = map(
            sorted, zip(self._corner, (event.x, event.y), strict=True)
        )
        view, self._corner, box = self.view, None, None
        self.delete("band")
        try:
            box = self._chosen(view.frame, Box(left, top, right - left, bottom - top))
        finally:
            self._on_release(view, box)

    def _chosen(self, frame: np.ndarray, band: Box) -> Box | None:
        whole = Box(0, 0, *frame.shape[1::-1])
        scale = self.area.width / whole.width
        box = Box(*(value / scale for value in band.moved(-self.area.x, -self.area.y)))
        self.clicked = None
        if max(band.width, band.height) > _CLICK_PIXELS:
            # Whole pixels, so that the same box can be typed for `kcf track`.
            return Box(*map(round, box.intersection(whole)))
        x, y = self.clicked = box.centre
        return box_at_point(frame, x, y) if 0 <= x < whole.width and 0 <= y < whole.height else None


def _placed(start: float, length: float, room: float) -> float:
    """In the middle if it fits, and else so that it fills the room."""
    return (room - length) / 2 if length <= room else min(max(start, room - length), 0)
