"""The laser board on a serial port."""

import contextlib
import errno
import time

import serial

from hemalux_domain.errors import DeviceError
from hemalux_hardware import protocol
from hemalux_hardware.protocol import Reply

HANDSHAKE_DEADLINE_S = 4.0
REPLY_DEADLINE_S = 0.25

_REFUSALS = {
    "LID": "The box's lid is open, so the laser is off. Close the lid and scan again.",
    "CAP": "The laser reached its time limit and switched off. Wait a moment and scan again.",
    "LAPSED": "The laser switched itself off because the scan stalled. Scan again.",
}


class SerialLaser:
    def __init__(self, port: str) -> None:
        self._port = port
        self._line: serial.Serial | None = None
        self._number = 0

    def open(self) -> None:
        self.off()  # also finds out whether an open port still has a board behind it
        if self._line:
            return
        try:
            self._line = serial.Serial(
                self._port,
                protocol.BAUD,
                timeout=REPLY_DEADLINE_S,
                write_timeout=REPLY_DEADLINE_S,
                exclusive=True,
            )
        except OSError as error:
            raise DeviceError(_why_not_open(self._port, error)) from None
        self._shake_hands()

    def on(self, power: float) -> None:
        self._command("ON", min(255, max(1, round(power * 255))))

    def renew(self) -> None:
        self._command("KEEP")

    def off(self) -> None:
        with contextlib.suppress(DeviceError):
            self._command("OFF")

    def close(self) -> None:
        self.off()
        self._hang_up()

    def _shake_hands(self) -> None:
        # Opening the port resets an Arduino, which then misses everything for a second or two.
        deadline = time.monotonic() + HANDSHAKE_DEADLINE_S
        reply = None
        while self._line and not (reply and reply.ok) and time.monotonic() < deadline:
            reply = self._exchange("HELLO")
        if reply and reply.words[:2] == ("HEMALUX", str(protocol.VERSION)):
            return
        self._hang_up()
        raise DeviceError(
            f"The device on {self._port} does not answer as a Hemalux board with protocol "
            f"{protocol.VERSION}. Choose another port, or flash this version's firmware."
        )

    def _command(self, *words: str | int) -> Reply:
        reply = self._exchange(*words)
        if reply is None:
            self._hang_up()
            raise DeviceError(
                f"The laser's board on {self._port} stopped answering. "
                "Check its USB cable and scan again."
            )
        if not reply.ok:
            cause = " ".join(reply.words)
            raise DeviceError(
                _REFUSALS.get(cause, f"The laser's board refused ({cause}). Check its USB cable.")
            )
        return reply

    def _exchange(self, *words: str | int) -> Reply | None:
        """Send one request and wait for its own reply, past any late replies to earlier ones."""
        if self._line is None:
            return None
        self._number = self._number % 255 + 1
        deadline = time.monotonic() + REPLY_DEADLINE_S
        try:
            self._line.write(protocol.encode_line(self._number, *words))
            while time.monotonic() < deadline:
                reply = protocol.decode_reply(self._line.read_until(b"\n", 80))
                if reply and reply.number == self._number:
                    return reply
        except OSError:
            self._hang_up()
        return None

    def _hang_up(self) -> None:
        if self._line:
            with contextlib.suppress(OSError):
                self._line.close()
            self._line = None


def _why_not_open(port: str, error: OSError) -> str:
    # On Windows pyserial keeps only the cause's text, and "access denied" there means busy.
    if error.errno in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return (
            f"The laser's port {port} is in use. "
            "Close the Arduino Serial Monitor or another Hemalux, and try again."
        )
    if error.errno == errno.EACCES:
        return f"You may not use the port {port}. Join the 'dialout' group and log in again."
    if error.errno == errno.ENOENT or "FileNotFoundError" in str(error):
        return f"There is no port {port}. Plug the laser's board in, or choose another port."
    return f"{port} is not a serial port. Choose the port of the laser's board."
