import time
from contextlib import closing
from itertools import islice

import pytest

from hemalux_domain.errors import DeviceError
from hemalux_hardware import webcam
from hemalux_hardware.webcam import Webcam
from tests.hardware.fakes import FakeCapture


@pytest.fixture(autouse=True)
def short_deadlines(monkeypatch):
    monkeypatch.setattr(webcam, "FIRST_FRAME_DEADLINE_S", 1.0)


def test_frames_are_rgb_and_from_after_they_were_asked_for():
    capture = FakeCapture()
    with closing(Webcam(0, lambda index: capture)) as camera:
        camera.open()
        time.sleep(0.2)
        asked = time.monotonic()
        frame = next(camera.frames())
    assert frame.time_s >= asked
    assert frame.pixels[..., 0].mean() > 2 * frame.pixels[..., 2].mean()
    assert capture.released.is_set()


@pytest.mark.parametrize("fault", ["repeats", "blocks", "fails"])
def test_an_unplugged_camera_is_noticed_and_works_again_once_replugged(fault):
    captures = [FakeCapture(), FakeCapture()]
    first = captures[-1]
    with closing(Webcam(0, lambda index: captures.pop())) as camera:
        camera.open()
        first.fault = fault
        with pytest.raises(DeviceError, match="froze or was unplugged"):
            list(islice(camera.frames(), 50))
        first.replugged.set()
        camera.open()
        assert len(list(islice(camera.frames(), 5))) == 5


@pytest.mark.parametrize(("fault", "message"), [("absent", "amera 77"), ("fails", "in use")])
def test_a_camera_that_cannot_be_used_says_why(fault, message):
    capture = FakeCapture()
    capture.fault = fault
    with pytest.raises(DeviceError, match=message):
        Webcam(77, lambda index: capture).open()
