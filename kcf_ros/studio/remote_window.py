"""The window as a running node's remote control."""

from __future__ import annotations

import tkinter as tk
from functools import partial
from tkinter import simpledialog, ttk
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
        self._unconfirmed: dict[str, Any] | None = None
        super().__init__(root, values, self.session, "Waiting for images.")

    def add_controls(self, panel: ttk.Frame) -> None:
        heading(panel, "Node")
        ttk.Label(panel, text=self._node_name).pack(anchor="w", pady=(0, 6))
        call = partial(self.session.order, self.session.trigger)
        self.add_buttons(panel, {name: partial(call, name.lower()) for name in ("Stop", "Resume")})
        self.buttons["Stop"].configure(style="Main.TButton")

    def drag_began(self) -> None:
        self.session.order(self.session.freeze)

    def drag_ended(self, view: View, box: Box | None) -> None:
        if box and self.picture.clicked:
            self.session.order(self.session.click, view, *self.picture.clicked)
        elif box:
            self.session.order(self.session.choose, view, box)
        self.session.order(self.session.thaw)

    def ask_name(self) -> str | None:
        prompt = "The target's name, within the node's target_dir:"
        return simpledialog.askstring("Saved target", prompt, parent=self.root)

    def open_target(self) -> None:
        if name := self.ask_name():
            self.session.order(self.session.send_name, "load", name)

    def save_target(self) -> None:
        if name := self.ask_name():
            self.session.order(self.session.send_name, "save", name)

    def change_setting(self, name: str, values: dict[str, Any]) -> None:
        """Only that one, since the node keeps each value that it is sent, whatever the preset."""
        self.session.order(self.session.configure, {name: values[name]})
        self._unconfirmed = self.session.parameters

    def refresh(self) -> None:
        super().refresh()
        parameters = self.session.parameters
        # The node's next answer is shown even if it is the same, as it is after a refusal.
        answered = self._unconfirmed is not None and self._unconfirmed is not parameters
        if answered or parameters != self._shown_parameters:
            self._shown_parameters, self._unconfirmed = parameters, None
            self.settings.show(self._shown_parameters)
