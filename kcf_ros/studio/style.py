"""The window's colours and widget styles."""

from __future__ import annotations

import tkinter as tk
from tkinter import font, ttk

PANEL, STAGE, FIELD, LINE = "#20242b", "#121418", "#2e343e", "#414958"
TEXT, MUTED, ACCENT = "#e8ebf0", "#96a0b0", "#3d7fe0"
GOOD, WARNING, BAD = "#46e66e", "#ffaa28", "#ff7070"
STATE_COLOURS = {"idle": MUTED, "tracking": GOOD, "searching": WARNING}


def apply_style(root: tk.Tk) -> None:
    base = font.nametofont("TkDefaultFont")
    for name in ("TkDefaultFont", "TkTextFont"):
        font.nametofont(name).configure(size=-13)
    family = base.actual("family")
    root.configure(background=PANEL)
    root.option_add("*TCombobox*Listbox.background", FIELD)
    root.option_add("*TCombobox*Listbox.foreground", TEXT)
    style = ttk.Style(root)
    style.theme_use("clam")
    style.configure(
        ".",
        background=PANEL,
        foreground=TEXT,
        bordercolor=LINE,
        lightcolor=FIELD,
        darkcolor=FIELD,
        troughcolor=STAGE,
        fieldbackground=FIELD,
        arrowcolor=TEXT,
        insertcolor=TEXT,
    )
    style.map(".", background=[], foreground=[("disabled", MUTED)])
    style.configure("TButton", background=FIELD, padding=(4, 4), width=5)
    style.map("TButton", background=[("active", LINE)])
    style.configure("Main.TButton", background=ACCENT, lightcolor=ACCENT, darkcolor=ACCENT)
    for field in ("TCombobox", "TSpinbox"):
        style.configure(field, background=FIELD, padding=2)
        style.map(field, fieldbackground=[("readonly", FIELD)], background=[("active", LINE)])
    style.map("TCombobox", foreground=[("readonly", TEXT)])
    style.configure("Horizontal.TScale", background=ACCENT, gripcount=0)
    style.configure("Heading.TLabel", foreground=MUTED, font=(family, -11, "bold"))
    style.configure("Muted.TLabel", foreground=MUTED)
    style.configure("State.TLabel", font=(family, -19, "bold"))


def heading(parent: tk.Misc, text: str) -> None:
    ttk.Label(parent, text=text.upper(), style="Heading.TLabel").pack(anchor="w", pady=(10, 3))
