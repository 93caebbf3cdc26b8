"""The picture, fitted to the window, on which a box is dragged."""

from __future__ import annotations

import tkinter as tk
from collections.abc import Callable

import cv2
import numpy as np

from ..core.box import Box
from ..draw import overlay
from .style import MUTED, STAGE, TEXT
from .view import View


def photo(master: tk.Misc, picture: np.ndarray) -> tk.PhotoImage:
    return tk.PhotoImage(master=master, data=cv2.imencode(".ppm", picture)[1].tobytes())


class Picture(tk.Canvas):
    """It stands still during a drag. A click with no drag ends with no box."""

    def __init__(
        self,
        parent: tk.Misc,
        hint: str,
        on_press: Callable[[], None],
        on_release: Callable[[View, Box | None], None],
    ) -> None:
        super().__init__(parent, background=STAGE, highlightthickness=0, cursor="crosshair")
        self.view: View | None = None
        self.area = Box(0, 0, 1, 1)
        self._hint, self._on_press, self._on_release = hint, on_press, on_release
        self._corner: tuple[int, int] | None = None
        self.bind("<Configure>", lambda _: self._draw())
        self.bind("<ButtonPress-1>", self._press)
        self.bind("<B1-Motion>", self._drag)
        self.bind("<ButtonRelease-1>", self._release)

    def show(self, view: View) -> None:
        if view is not self.view and self._corner is None:
            self.view = view
            self._draw()

    def _draw(self) -> None:
        self.delete("all")
        room_x, room_y = self.winfo_width(), self.winfo_height()
        if self.view is None:
            self.create_text(room_x / 2, room_y / 2, text=self._hint, fill=MUTED)
            return
        height, width = self.view.frame.shape[:2]
        zoom = min(room_x / width, room_y / height)
        size = max(round(width * zoom), 1), max(round(height * zoom), 1)
        self.area = Box((room_x - size[0]) // 2, (room_y - size[1]) // 2, *size)
        smooth = cv2.INTER_AREA if zoom < 0.5 else cv2.INTER_LINEAR
        fitted = cv2.resize(self.view.frame, size, interpolation=smooth)
        marks = [mark._replace(box=Box(*(v * zoom for v in mark.box))) for mark in self.view.marks]
        self._photo = photo(self, overlay(fitted, marks))
        self.create_image(self.area.x, self.area.y, image=self._photo, anchor="nw")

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
        self._corner = None
        self.delete("band")
        x, y, width, height = Box(left, top, right - left, bottom - top).intersection(self.area)
        across = self.view.frame.shape[1] / self.area.width
        down = self.view.frame.shape[0] / self.area.height
        x, y = (x - self.area.x) * across, (y - self.area.y) * down
        # Whole pixels, so that the same box can be typed for `kcf track`.
        box = Box(*map(round, (x, y, width * across, height * down)))
        self._on_release(self.view, box if max(width, height) > 2 else None)
