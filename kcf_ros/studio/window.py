"""What the local window and the remote control share: controls left, picture right."""

from __future__ import annotations

import tkinter as tk
from collections.abc import Callable
from pathlib import Path
from tkinter import filedialog, ttk
from typing import Any

from ..core.box import Box
from ..offline.outputs import write_text
from ..parameter_file import parameters_text
from .picture import Picture
from .readout import Readout
from .settings_panel import SettingsPanel
from .style import BAD, MUTED, apply_style, heading
from .view import Session, View

_REFRESH_MS = 15


class Window:
    def __init__(self, root: tk.Tk, values: dict[str, Any], session: Session, hint: str) -> None:
        self.root, self._session = root, session
        self.buttons: dict[str, ttk.Button] = {}
        apply_style(root)
        root.title("kcf studio")
        root.geometry("1140x700")
        root.minsize(720, 660)
        root.protocol("WM_DELETE_WINDOW", self.close)
        root.report_callback_exception = lambda _, error, __: self.say(str(error), True)

        panel = ttk.Frame(root, width=280, padding=(14, 2))
        panel.pack(side="left", fill="y")
        panel.pack_propagate(False)
        self.footer = ttk.Frame(root, padding=(12, 6))
        self.footer.pack(side="bottom", fill="x")
        self.note = ttk.Label(self.footer, style="Muted.TLabel")
        self.note.pack(side="bottom", fill="x")
        self.note.bind("<Configure>", lambda event: self.note.configure(wraplength=event.width))
        self.picture = Picture(root, hint, self.drag_began, self.drag_ended)
        self.picture.pack(fill="both", expand=True)

        self.add_controls(panel)
        heading(panel, "Target")
        self.readout = Readout(panel)
        self.readout.pack(fill="x")
        self.add_buttons(panel, {"Open target": self.open_target, "Save target": self.save_target})
        heading(panel, "Settings")
        self.settings = SettingsPanel(panel, values, self.change_setting)
        self.settings.pack(fill="x")
        heading(panel, "Save")
        self.add_buttons(panel, {"YAML": self._ask_for_yaml, **self.exports()})
        session.begin()
        self._pending = root.after(_REFRESH_MS, self.refresh)

    def add_controls(self, panel: ttk.Frame) -> None:
        raise NotImplementedError

    def drag_began(self) -> None:
        raise NotImplementedError

    def drag_ended(self, view: View, box: Box | None) -> None:
        raise NotImplementedError

    def open_target(self) -> None:
        raise NotImplementedError

    def save_target(self) -> None:
        raise NotImplementedError

    def change_setting(self, name: str, values: dict[str, Any]) -> None:
        """`values` has the new one among the others; ValueError refuses it."""
        raise NotImplementedError

    def exports(self) -> dict[str, Callable[[], None]]:
        return {}

    def add_buttons(self, panel: ttk.Frame, actions: dict[str, Callable[[], None]]) -> ttk.Frame:
        row = ttk.Frame(panel)
        row.pack(fill="x")
        for column, (text, action) in enumerate(actions.items()):
            row.columnconfigure(column, weight=1, uniform="buttons")
            self.buttons[text] = ttk.Button(row, text=text, command=action)
            self.buttons[text].grid(row=0, column=column, sticky="ew", padx=(4 * bool(column), 0))
        return row

    def ask_where(self, suffix: str) -> Path | None:
        name = filedialog.asksaveasfilename(parent=self.root, defaultextension=suffix)
        return Path(name) if name else None

    def save_yaml(self, path: Path) -> None:
        if path.suffix.lower() not in (".yaml", ".yml"):
            raise ValueError(f"{path}: a parameter file's name must end in .yaml")
        write_text(path, parameters_text(self.settings.values))
        self.say(f"Saved {path}")

    def say(self, text: str, error: bool = False) -> None:
        self.note.configure(text=text, foreground=BAD if error else MUTED)

    def refresh(self) -> None:
        while not self._session.notes.empty():
            self.say(*self._session.notes.get())
        try:
            view = self._session.view
            if view and view is not self.picture.view:
                self.picture.show(view)
                self.readout.show(view, self.settings.tracker_config.min_score)
        finally:
            self._pending = self.root.after(_REFRESH_MS, self.refresh)

    def close(self) -> None:
        self.root.after_cancel(self._pending)
        self._session.close()
        self.root.destroy()

    def _ask_for_yaml(self) -> None:
        if path := self.ask_where(".yaml"):
            self.save_yaml(path)
