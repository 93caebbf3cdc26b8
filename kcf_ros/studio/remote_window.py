"""The window as a running node's remote control."""

from __future__ import annotations

import dataclasses
import tkinter as tk
from functools import partial
from tkinter import ttk
from typing import Any

from ..core.box import Box
from .remote import RemoteSession
from .style import heading
from .view import View
from .window import Window


class RemoteWindow(Window):
    def __init__(self, root: tk.Tk, values: dict[str, Any], image: str, node: str) -> None:
        self.session = RemoteSession(image, node)
        self._node_name = node
        self._shown_parameters: dict[str, Any] = {}
        super().__init__(root, values, self.session, "Waiting for images.")

    def add_controls(self, panel: ttk.Frame) -> None:
        heading(panel, "Node")
        ttk.Label(panel, text=self._node_name).pack(anchor="w", pady=(0, 6))
        self.add_buttons(panel, {"Stop": partial(self.session.order, self.session.stop)})
        self.buttons["Stop"].configure(style="Main.TButton")

    def drag_began(self) -> None:
        self.session.order(self.session.freeze)

    def drag_ended(self, view: View, box: Box | None) -> None:
        if box:
            self.session.order(self.session.choose, view, box)
        self.session.order(self.session.thaw)

    def settings_changed(self) -> None:
        wanted = {**dataclasses.asdict(self.settings.tracker_config), **self.settings.values}
        now = self.session.parameters
        changes = {name: value for name, value in wanted.items() if now.get(name) != value}
        self.session.order(self.session.configure, changes)

    def refresh(self) -> None:
        super().refresh()
        if self.session.parameters != self._shown_parameters:
            self._shown_parameters = self.session.parameters
            self.settings.show(self._shown_parameters)
