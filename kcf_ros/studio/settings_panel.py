"""Preset, kernel, features and update rate."""

from __future__ import annotations

import tkinter as tk
from collections.abc import Callable
from functools import partial
from tkinter import ttk
from typing import Any

from ..core.config import SETTINGS
from ..parameter_file import PARAMETERS, resolve

_SHOWN = ("preset", "kernel", "features", "update_rate")


class SettingsPanel(ttk.Frame):
    """`values` holds only what was chosen; the preset gives the rest."""

    def __init__(
        self, parent: tk.Misc, values: dict[str, Any], on_change: Callable[[], None]
    ) -> None:
        super().__init__(parent)
        self._on_change = on_change
        self.columnconfigure(1, weight=1)
        self.fields: dict[str, ttk.Combobox | ttk.Spinbox] = {}
        for row, name in enumerate(_SHOWN):
            take = partial(self._take, name)
            field: ttk.Combobox | ttk.Spinbox
            if choices := PARAMETERS[name].choices:
                field = ttk.Combobox(self, values=choices, state="readonly", width=10)
            else:
                field = ttk.Spinbox(self, from_=0, to=1, increment=0.005, width=10, command=take)
            for event in ("<<ComboboxSelected>>", "<Return>", "<FocusOut>"):
                field.bind(event, take)
            label = ttk.Label(self, text=name.replace("_", " "), style="Muted.TLabel")
            label.grid(row=row, column=0, sticky="w", padx=(0, 10))
            field.grid(row=row, column=1, sticky="ew", pady=1)
            self.fields[name] = field
        self.show(values)

    def show(self, values: dict[str, Any]) -> None:
        self.tracker_config, self.values = resolve(values)[0], values
        self._texts = {"preset": values.get("preset", PARAMETERS["preset"].default)}
        self._texts |= {name: str(getattr(self.tracker_config, name)) for name in _SHOWN[1:]}
        for name, field in self.fields.items():
            field.set(self._texts[name])
            field.selection_clear()

    def _take(self, name: str, *_: object) -> None:
        text, values = self.fields[name].get(), self.values
        if text == self._texts[name]:
            return
        if name == "preset":
            values = {key: value for key, value in values.items() if key not in SETTINGS}
        try:
            self.show({**values, name: PARAMETERS[name].check(text.replace(",", "."))})
        except ValueError:
            self.show(self.values)
            raise
        self._on_change()
