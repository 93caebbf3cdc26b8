import gc
import shutil
import subprocess
import time

import pytest


@pytest.fixture(scope="session")
def display():
    """A virtual screen, so that no window opens on the real one."""
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1600x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture(autouse=True)
def no_old_windows():
    """Tk objects stall any other thread that happens to collect them, such as the rig's."""
    gc.collect()


class Hand:
    """Works the window as a person would."""

    def __init__(self, root):
        self.root = root
        self.window = None

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.note
            self.root.update()
            time.sleep(0.003)

    def linger(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    @property
    def note(self):
        return self.window.note.cget("text")

    def click(self, button):
        self.window.buttons[button].invoke()

    def mouse(self, event, x, y):
        """At a point of the frame."""
        picture = self.window.picture
        area, zoom = picture.area, picture.area.width / picture.view.frame.shape[1]
        picture.event_generate(event, x=round(area.x + x * zoom), y=round(area.y + y * zoom))

    def drag(self, box, seconds=0):
        """Round a box of the frame, from its bottom right corner."""
        self.mouse("<ButtonPress-1>", box.x + box.width, box.y + box.height)
        self.mouse("<B1-Motion>", *box.centre)
        self.linger(seconds)
        self.mouse("<ButtonRelease-1>", box.x, box.y)

    def pick(self, name, value):
        field = self.window.settings.fields[name]
        field.set(value)
        field.event_generate("<<ComboboxSelected>>")


@pytest.fixture
def hand(display):
    tkinter = pytest.importorskip("tkinter")
    working = Hand(tkinter.Tk(display))
    yield working
    working.window.close()
