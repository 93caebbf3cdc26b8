"""The live numbers, the response map and the plot of the score."""

from __future__ import annotations

import tkinter as tk
from tkinter import ttk

from ..draw import response_picture
from .picture import photo
from .style import BAD, GOOD, LINE, STAGE, STATE_COLOURS
from .view import SCORES_SHOWN, View

_SIDE = 84
_NUMBERS = ("x", "y", "width", "height", "score", "time")


class Readout(ttk.Frame):
    def __init__(self, parent: tk.Misc) -> None:
        super().__init__(parent)
        self.columnconfigure((1, 3), weight=1, uniform="numbers")
        self.state_label = ttk.Label(self, text="idle", style="State.TLabel")
        self.state_label.grid(columnspan=4, sticky="w")
        self.numbers = {name: ttk.Label(self, text="-") for name in _NUMBERS}
        for index, (name, label) in enumerate(self.numbers.items()):
            row, column = 1 + index // 2, 2 * (index % 2)
            ttk.Label(self, text=name, style="Muted.TLabel").grid(
                row=row, column=column, sticky="w"
            )
            label.grid(row=row, column=column + 1, sticky="e", padx=(0, 0 if column else 14))
        charts = ttk.Frame(self)
        charts.grid(columnspan=4, sticky="ew", pady=(6, 0))
        charts.columnconfigure(1, weight=1)
        self._response, self._plot = (
            tk.Canvas(charts, width=_SIDE, height=_SIDE, background=STAGE, highlightthickness=0)
            for _ in range(2)
        )
        self._response.grid(row=0, column=0, padx=(0, 6))
        self._plot.grid(row=0, column=1, sticky="ew")
        for column, name in enumerate(("response", "score")):
            ttk.Label(charts, text=name, style="Muted.TLabel").grid(
                row=1, column=column, sticky="w"
            )

    def show(self, view: View, threshold: float) -> None:
        self.state_label.configure(text=view.state, foreground=STATE_COLOURS.get(view.state, BAD))
        texts = {}
        if view.marks:
            box, score = view.marks[0][:2]
            texts = {name: f"{value:.1f}" for name, value in box._asdict().items()}
            texts["score"] = f"{score:.2f}"
        if view.milliseconds is not None:
            texts["time"] = f"{view.milliseconds:.2f} ms"
        for name, label in self.numbers.items():
            label.configure(text=texts.get(name, "-"))

        self._response.delete("all")
        if view.response is not None:
            self._photo = photo(self, response_picture(view.response, _SIDE))
            self._response.create_image(0, 0, image=self._photo, anchor="nw")
        self._plot.delete("all")
        width = self._plot.winfo_width()
        self._plot.create_line(
            0, _level(threshold), width, _level(threshold), fill=LINE, dash=(3, 3)
        )
        if len(view.scores) > 1:
            points = [
                (i * width / SCORES_SHOWN, _level(score)) for i, score in enumerate(view.scores)
            ]
            self._plot.create_line(points, fill=GOOD)


def _level(score: float) -> float:
    return 3 + (1 - score) * (_SIDE - 6)
