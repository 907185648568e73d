"""A live camera. One thread drains it all the time, so that no old frame waits in its buffer."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from pathlib import Path

import cv2
import numpy as np

from hemalux_domain.errors import DeviceError
from hemalux_domain.images import Pixels
from hemalux_domain.scan import CameraSettings
from hemalux_hardware.camera import Frame
from hemalux_hardware.opencv_capture import capture_settings, read_rgb

FIRST_FRAME_DEADLINE_S = 5.0
FRAME_DEADLINE_S = 1.0

OpenCapture = Callable[[int], cv2.VideoCapture]


class Webcam:
    def __init__(self, index: int, open_capture: OpenCapture = cv2.VideoCapture) -> None:
        self._index = index
        self._open_capture = open_capture
        self._drain: _Drain | None = None

    def open(self) -> None:
        if self._drain and self._drain.is_healthy():
            return
        self.close()
        capture = self._open_capture(self._index)
        if not capture.isOpened():
            raise DeviceError(_why_not_open(self._index))
        self._settings = capture_settings(capture)
        self._drain = _Drain(capture)
        if self._drain.take(FIRST_FRAME_DEADLINE_S) is None:
            self.close()
            raise DeviceError(
                f"Camera {self._index} gives no picture, so it is probably in use. "
                "Close other programs that use the camera and try again."
            )

    def frames(self) -> Generator[Frame, None, None]:
        drain = self._drain
        assert drain is not None, "open the camera first"
        drain.forget()
        while (frame := drain.take(FRAME_DEADLINE_S)) is not None:
            yield frame
        drain.stop()  # without waiting for it: the laser is switched off first
        raise DeviceError(
            f"Camera {self._index} froze or was unplugged. Check its cable and scan again."
        )

    def settings(self) -> CameraSettings:
        return self._settings

    def close(self) -> None:
        if self._drain:
            self._drain.stop()
            self._drain.join(FRAME_DEADLINE_S)  # a read on an unplugged camera may never return
            self._drain = None


class _Drain(threading.Thread):
    """Owns the capture. The deadline is kept by whoever takes frames, outside the read."""

    def __init__(self, capture: cv2.VideoCapture) -> None:
        super().__init__(name="camera", daemon=True)
        self._capture = capture
        self._newest: deque[Frame] = deque(maxlen=8)
        self._arrived = threading.Condition()
        self._stopping = False
        self._last_frame_s = time.monotonic()
        self.start()

    def run(self) -> None:
        previous = None
        try:
            while not self._stopping:
                pixels = read_rgb(self._capture)
                if pixels is None or _repeats(pixels, previous):
                    time.sleep(0.005)  # a dead camera answers at once, and would spin a core
                    continue
                previous = pixels
                with self._arrived:
                    self._last_frame_s = time.monotonic()
                    self._newest.append(Frame(pixels, self._last_frame_s))
                    self._arrived.notify()
        except cv2.error:
            pass  # some drivers raise on unplugging; the taker's deadline reports it
        finally:
            self._capture.release()

    def take(self, deadline_s: float) -> Frame | None:
        with self._arrived:
            came = self._arrived.wait_for(lambda: self._newest, deadline_s)
            return self._newest.popleft() if came else None

    def forget(self) -> None:
        with self._arrived:
            self._newest.clear()

    def is_healthy(self) -> bool:
        return not self._stopping and time.monotonic() - self._last_frame_s < FRAME_DEADLINE_S

    def stop(self) -> None:
        self._stopping = True


def _repeats(pixels: Pixels, previous: Pixels | None) -> bool:
    """An unplugged camera may repeat its last frame. A live one only repeats a blank picture."""
    if previous is None or not np.array_equal(pixels[::16], previous[::16]):
        return False
    return np.array_equal(pixels, previous) and int(np.ptp(pixels[::16, ::16], (0, 1)).max()) > 8


def _why_not_open(index: int) -> str:
    if sys.platform != "linux":
        return (
            f"Camera {index} is missing, in use, or not allowed for this program. Check its cable, "
            "close other programs that use it, and look at the system's camera permissions."
        )
    device = Path(f"/dev/video{index}")
    if not device.exists():
        return f"There is no camera {index}. Plug it in, or try another number."
    if not os.access(device, os.R_OK | os.W_OK):
        return f"You may not use camera {index}. Join the 'video' group and log in again."
    return f"Camera {index} is in use. Close other programs that use the camera and try again."
