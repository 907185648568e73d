"""Stand-ins for what lies below the real drivers."""

import threading
import time
from collections import deque

import cv2

from tests import builders


class FakeCapture:
    """A `cv2.VideoCapture` on a box. Like a real one, it hands over frames some time late."""

    def __init__(self, is_lit=lambda: True, late_frames=0, fps=60):
        self.is_lit, self.fps = is_lit, fps
        self.scene = builders.scene(binning=4)
        self.fault = None
        self.released = threading.Event()
        self.replugged = threading.Event()
        self.properties = {cv2.CAP_PROP_FRAME_WIDTH: 80, cv2.CAP_PROP_FRAME_HEIGHT: 60}
        self._late = deque(self.expose() for _ in range(late_frames))
        self._last = None

    def expose(self):
        return self.scene.frame(time.monotonic(), float(self.is_lit()))

    def isOpened(self):
        return self.fault != "absent"

    def read(self):
        time.sleep(1 / self.fps)
        if self.fault == "blocks":
            self.replugged.wait(10)
        if self.fault in ("blocks", "fails"):
            return False, None
        if self.fault != "repeats":
            self._late.append(self.expose())
            self._last = self._late.popleft()
        return True, self._last[..., ::-1].copy()

    def get(self, key):
        return self.properties.get(key, 0.0)

    def release(self):
        self.released.set()
