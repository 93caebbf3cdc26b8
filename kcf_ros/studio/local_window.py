"""The window for a video or a webcam."""

from __future__ import annotations

import tkinter as tk
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tkinter import filedialog, simpledialog, ttk
from typing import Any

from ..core.box import Box
from ..parameter_file import resolve
from .local import LocalSession
from .style import heading
from .view import View
from .window import Window


class LocalWindow(Window):
    def __init__(self, root: tk.Tk, values: dict[str, Any], source: str | None) -> None:
        self.session = LocalSession(resolve(values)[0])
        self._was_playing = False
        self._wanted_frame: int | None = None
        super().__init__(root, values, self.session, "Open a video or a webcam.")
        self._position = tk.DoubleVar(root)
        self._progress = ttk.Label(self.footer, width=13, anchor="e")
        self._progress.pack(side="right")
        self.slider = ttk.Scale(self.footer, variable=self._position, command=self._slide)
        self.slider.pack(fill="x", pady=4)
        if source:
            self.session.order(self.session.open, source)

    def add_controls(self, panel: ttk.Frame) -> None:
        session = self.session
        heading(panel, "Source")
        scene = partial(session.order, session.open, "scene")
        self.add_buttons(panel, {"Browse": self._browse, "Webcam": self._webcam, "Scene": scene})
        heading(panel, "Run")
        actions: dict[str, Callable[[], None]] = {
            "Start": partial(session.order, session.play, True),
            "Pause": partial(session.order, session.play, False),
            "Step": self._step,
            "Stop": partial(session.order, session.stop),
        }
        self.add_buttons(panel, actions)
        self.buttons["Start"].configure(style="Main.TButton")

    def exports(self) -> dict[str, Callable[[], None]]:
        return {
            "CSV": partial(self._export, self.session.export_csv, ".csv"),
            "Video": partial(self._export, self.session.export_video, ".mp4"),
        }

    def drag_began(self) -> None:
        self._was_playing = self.session.playing
        self.session.order(self.session.play, False)

    def drag_ended(self, view: View, box: Box | None) -> None:
        if box:
            self.session.order(self.session.choose, view, box)
        self.session.order(self.session.play, self._was_playing)

    def settings_changed(self) -> None:
        self.session.order(self.session.configure, self.settings.tracker_config)

    def refresh(self) -> None:
        super().refresh()
        view, source = self.picture.view, self.session.source
        if view and source:
            self.slider.configure(to=max(source.count - 1, 0))
            self._progress.configure(text=f"{view.index + 1} / {source.count or 'live'}")
            if self._wanted_frame is None and not self.slider.instate(["pressed"]):
                self._position.set(view.index)

    def _slide(self, position: str) -> None:
        # Seeking is slow, so at most one waits, and it takes the latest position.
        waiting, self._wanted_frame = self._wanted_frame, round(float(position))
        if waiting is None:
            self.session.order(self._seek)

    def _seek(self) -> None:
        index, self._wanted_frame = self._wanted_frame, None
        if index is not None:
            self.session.seek(index)

    def _step(self) -> None:
        self.session.order(self.session.play, False)
        self.session.order(self.session.step)

    def _browse(self) -> None:
        if name := filedialog.askopenfilename(parent=self.root, title="Open a video"):
            self.session.order(self.session.open, name)

    def _webcam(self) -> None:
        number = simpledialog.askinteger(
            "Open a webcam", "Its number:", parent=self.root, initialvalue=0, minvalue=0
        )
        if number is not None:
            self.session.order(self.session.open, str(number))

    def _export(self, export: Callable[[Path], None], suffix: str) -> None:
        if path := self.ask_where(suffix):
            self.session.order(export, path)
