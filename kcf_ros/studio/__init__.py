"""The Studio window. Tkinter and ROS are imported only when they are needed."""

from __future__ import annotations

import signal
from typing import Any


def open_window(
    source: str | None, topic: str, detections: str, values: dict[str, Any], remote: tuple[str, ...]
) -> None:
    """Run until it is closed. `remote` is empty, or an image topic and a node's name."""
    try:
        import tkinter
    except ImportError:
        raise ValueError("the studio needs Tkinter: sudo apt install python3-tk") from None
    try:
        root = tkinter.Tk(className="kcf")
    except tkinter.TclError as error:
        raise ValueError(f"the studio needs a display ({error})") from None

    from .local_window import LocalWindow
    from .window import Window

    window: Window
    if remote:
        try:
            from .remote_window import RemoteWindow
        except ImportError as error:
            raise ValueError(f"--ros needs a sourced ROS 2 installation ({error})") from None
        window = RemoteWindow(root, values, *remote)
    else:
        window = LocalWindow(root, values, source, topic, detections)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: root.after_idle(window.close))
    root.mainloop()
