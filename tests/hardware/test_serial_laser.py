"""The real driver on a real pseudo-terminal, against a script that fails on any other message."""

import os
import select
import threading
from contextlib import closing, contextmanager

import pytest

from hemalux_domain.errors import DeviceError
from hemalux_hardware import protocol, serial_laser
from hemalux_hardware.serial_laser import SerialLaser

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")

HELLO = ("HELLO", "OK HEMALUX 1")
OFF = ("OFF", "OK")


@contextmanager
def scripted(*exchanges):
    """Each exchange is a request and its reply. A reply of None is silence."""
    board, port = os.openpty()
    heard = []

    def serve():
        for _, reply in exchanges:
            line = b""
            while not line.endswith(b"\n") and select.select([board], [], [], 3)[0]:
                line += os.read(board, 1)
            number, _, request = line.decode().partition("*")[0].partition(" ")
            heard.append(request)
            if reply and number:
                os.write(board, b"\xff noise\n" + protocol.encode_line(int(number), reply))

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield os.ttyname(port)
    finally:
        thread.join()
        os.close(board)
        os.close(port)
    assert heard == [request for request, _ in exchanges]


def test_the_driver_outlasts_the_boards_reset_and_then_holds_a_lease():
    lease = [("ON 128", "OK 0"), ("KEEP", "OK 0"), OFF]
    booting = [("HELLO", None)] * 2
    with scripted(*booting, HELLO, *lease) as port, closing(SerialLaser(port)) as laser:
        laser.open()
        laser.on(0.5)
        laser.renew()


@pytest.mark.parametrize(
    ("reply", "message"), [("ERR LID", "lid is open"), ("ERR LAPSED", "stalled")]
)
def test_a_refusal_is_put_in_the_users_words(reply, message):
    with scripted(HELLO, ("KEEP", reply), OFF) as port, closing(SerialLaser(port)) as laser:
        laser.open()
        with pytest.raises(DeviceError, match=message):
            laser.renew()


def test_a_board_that_falls_silent_is_reported():
    with scripted(HELLO, ("KEEP", None)) as port, closing(SerialLaser(port)) as laser:
        laser.open()
        with pytest.raises(DeviceError, match="stopped answering"):
            laser.renew()


def test_a_device_that_is_not_our_board_is_refused(monkeypatch):
    monkeypatch.setattr(serial_laser, "HANDSHAKE_DEADLINE_S", 0.1)
    with scripted(("HELLO", None)) as port, pytest.raises(DeviceError, match="not answer as"):
        SerialLaser(port).open()


def test_a_busy_port_and_a_missing_port_are_told_apart(tmp_path):
    with scripted(HELLO, OFF) as port, closing(SerialLaser(port)) as first:
        first.open()
        with pytest.raises(DeviceError, match="is in use"):
            SerialLaser(port).open()
    with pytest.raises(DeviceError, match="There is no port"):
        SerialLaser(str(tmp_path / "ttyACM9")).open()
