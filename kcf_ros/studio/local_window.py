"""The window for a recording or a live source."""

from __future__ import annotations

import tkinter as tk
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tkinter import filedialog, messagebox, simpledialog, ttk
from typing import Any

from ..core.box import Box
from ..parameter_file import resolve
from ..saved.target_file import SUFFIX
from ..tracker import prepare
from .local import LocalSession
from .style import heading
from .view import View
from .window import Window


class LocalWindow(Window):
    def __init__(
        self,
        root: tk.Tk,
        values: dict[str, Any],
        source: str | None,
        topic: str = "",
        detections: str = "",
    ) -> None:
        self.session = LocalSession(*resolve(values))
        self._wanted_frame: int | None = None
        self._shown_topics = self.session.topics
        super().__init__(root, values, self.session, "Open a video, a bag or a camera.")
        root.protocol("WM_DELETE_WINDOW", self.ask_to_close)
        self._position = tk.DoubleVar(root)
        self.progress = ttk.Label(self.footer, width=20, anchor="e")
        self.progress.pack(side="right")
        self.slider = ttk.Scale(self.footer, variable=self._position, command=self._slide)
        self.slider.pack(fill="x", pady=4)
        # Tk's own binding moves one step for a click beside the handle.
        for event in ("<Button-1>", "<B1-Motion>"):
            self.slider.bind(event, self._point_on_slider)
        if source:
            self.session.order(self.session.open, source, topic, detections)

    def add_controls(self, panel: ttk.Frame) -> None:
        session = self.session
        heading(panel, "Source")
        sources = {"Browse": self._browse, "Camera": self._camera}
        self._source_row = self.add_buttons(panel, {**sources, "Scene": lambda: self.open("scene")})
        self.topic = ttk.Combobox(panel, state="readonly")
        self.topic.bind(
            "<<ComboboxSelected>>", lambda _: self.open(self._shown_topics[0], self.topic.get())
        )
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

    def confirm(self, question: str) -> bool:
        return messagebox.askokcancel("kcf studio", question, parent=self.root, default="cancel")

    def open(self, name: str, topic: str = "") -> None:
        if self._may_discard():
            self.session.order(self.session.open, name, topic)

    def ask_to_close(self) -> None:
        if self._may_discard():
            self.close()

    def drag_began(self) -> None:
        self.session.order(self.session.hold, True)

    def drag_ended(self, view: View, box: Box | None) -> None:
        if box and self._may_track_anew(view):
            self.session.order(self.session.choose, view, box)
        self.session.order(self.session.hold, False)

    def ask_for_target(self) -> Path | None:
        name = filedialog.askopenfilename(parent=self.root, title="Open a saved target or a photo")
        return Path(name) if name else None

    def open_target(self) -> None:
        view = self.picture.view
        if (path := self.ask_for_target()) and (not view or self._may_track_anew(view)):
            self.session.order(self.session.open_target, path)

    def save_target(self) -> None:
        self._export(self.session.save_target, SUFFIX)

    def change_setting(self, name: str, values: dict[str, Any]) -> None:
        config, settings = resolve(values)
        prepare(config)  # Refused here, the panel goes on showing what runs.
        self.session.order(self.session.configure, config, settings)

    def refresh(self) -> None:
        super().refresh()
        view, source = self.picture.view, self.session.source
        if view and source:
            state = "" if self.session.playing else "paused   "
            self.progress.configure(text=f"{state}{view.index + 1} / {source.count or 'live'}")
            self.picture.show_paused(not self.session.playing)
            self.slider.configure(to=max(source.count - 1, 0))
            if self._wanted_frame is None and not self.slider.instate(["pressed"]):
                self._position.set(view.index)
        if self.session.topics != self._shown_topics:
            self._shown_topics = self.session.topics
            self.topic.configure(values=self._shown_topics[1])
            self.topic.set("Choose a topic")
            self.topic.pack(after=self._source_row, fill="x", pady=(4, 0))
            if not self._shown_topics[1]:
                self.topic.pack_forget()

    def _may_track_anew(self, view: View) -> bool:
        question = f"Track anew from here, and discard {view.later_results} later results?"
        return not view.later_results or self.confirm(question)

    def _may_discard(self) -> bool:
        return not self.session.unsaved or self.confirm("Discard the track? It has not been saved.")

    def _point_on_slider(self, event: tk.Event) -> str:
        # Tk's own binding ends this state at the release.
        self.slider.state(["pressed"])
        self.slider.set(self.slider.get(event.x, event.y))
        return "break"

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
        if name := filedialog.askopenfilename(parent=self.root, title="Open a video or a bag"):
            # The dialog takes no folder, so a bag's metadata stands for it.
            self.open(name.removesuffix("/metadata.yaml"))

    def _camera(self) -> None:
        prompt = "A webcam's number, or an rtsp:// or http:// address:"
        if name := simpledialog.askstring("Camera", prompt, parent=self.root, initialvalue="0"):
            self.open(name.strip())

    def _export(self, export: Callable[[Path], None], suffix: str) -> None:
        if path := self.ask_where(suffix):
            self.session.order(export, path)
