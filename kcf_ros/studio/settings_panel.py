"""The settings that users try most."""

from __future__ import annotations

import tkinter as tk
from collections.abc import Callable
from functools import partial
from tkinter import ttk
from typing import Any

from ..core.config import SETTINGS
from ..parameter_file import PARAMETERS, resolve

_SHOWN = ("preset", "kernel", "features", "update_rate", "min_score")
_FILES = {"model_dir", "reid_model"}
_STEPS = {"update_rate": 0.005, "min_score": 0.05}


class SettingsPanel(ttk.Frame):
    """`values` holds only what was chosen; the preset gives the rest."""

    def __init__(
        self,
        parent: tk.Misc,
        values: dict[str, Any],
        on_change: Callable[[str, dict[str, Any]], None],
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
                field = ttk.Spinbox(
                    self, from_=0, to=1, increment=_STEPS[name], width=10, command=take
                )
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
            # Where the networks' files lie is no choice of a preset's.
            values = {key: values[key] for key in values if key not in SETTINGS.keys() - _FILES}
        try:
            values = {**values, name: PARAMETERS[name].check(text.replace(",", "."))}
            resolve(values)
            self._on_change(name, values)
            self.values = values
        finally:
            self.show(self.values)
