"""The shipped sketch, judged at the laser's pin and in the emulated chip's own time."""

import signal
import subprocess
import sys
from contextlib import closing

import pytest
import serial
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hemalux_domain.errors import DeviceError
from hemalux_hardware.firmware import sketch_files
from hemalux_hardware.laser import LEASE_S, MAX_ON_S, REST_S
from hemalux_hardware.protocol import Reply, decode_reply, encode_line
from hemalux_hardware.serial_laser import SerialLaser
from tests.hardware.emulator.board import BOOT_S
from tests.hardware.emulator.toolchain import BOOTLOADERS

HOST = """
import sys
from serial.tools import list_ports
from hemalux_hardware.serial_laser import SerialLaser

list_ports.comports = list
laser = SerialLaser(sys.argv[1])
laser.open()
laser.on(0.5)
while sys.stdin.readline():
    print(laser.renew(), flush=True)
"""

one_board_for_all = settings(
    max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@pytest.fixture
def board(emulated_board):
    return emulated_board


@pytest.fixture
def laser(board):
    with closing(SerialLaser(board.port)) as opened:
        opened.open()
        yield opened


@pytest.fixture
def wire(board):
    with serial.Serial(board.port, timeout=10) as opened:
        yield opened


def ask(wire, request):
    wire.write(encode_line(7, request))
    return decode_reply(wire.readline())


def seconds_to_dark(board, fault=lambda: None):
    """From just before the fault to the last moment, in the next second, that the pin is high."""
    assert board.is_lit
    started_s = board.probe().now_s
    fault()
    board.wait(1)
    assert not board.is_lit
    return board.probe().last_high_s - started_s


@pytest.mark.parametrize("fate", ["SIGKILL", "SIGSTOP"], ids=["killed", "hung"])
def test_laser_goes_dark_when_the_host_is_killed_or_hangs(board, fate):
    command = [sys.executable, "-c", HOST, board.port]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        try:
            for _ in range(4):
                board.wait(0.3)
                host.stdin.write(b"\n")
                host.stdin.flush()
                assert host.stdout.readline()
            took_s = seconds_to_dark(board, lambda: host.send_signal(getattr(signal, fate)))
        finally:
            host.kill()
    assert LEASE_S - 0.03 < took_s <= LEASE_S


def test_laser_goes_dark_when_the_port_is_closed_without_a_word(board, wire):
    assert ask(wire, "ON 255").ok
    assert seconds_to_dark(board, wire.close) <= LEASE_S


@pytest.mark.parametrize("power", [0.5, 1])
def test_laser_goes_dark_when_the_lid_opens(board, laser, power):
    laser.on(power)
    assert seconds_to_dark(board, lambda: board.set_lid(True)) < 0.003


@pytest.mark.parametrize(
    ("garbage", "within_s"),
    [
        (b"\x00", 0.003),
        (b"\xff" * 500, 0.003),
        (b"\n", 0.003),
        (b"AT+GMM\r\n", 0.003),
        (b"1 KEEP*0000\n", 0.004),
        (b"9" * 500, 0.005),
        (b"1 KE", 0.06),
    ],
    ids=["null", "binary", "blank", "modem probe", "checksum", "endless", "unfinished"],
)
def test_laser_goes_dark_on_garbage_and_says_so(board, laser, garbage, within_s):
    laser.on(1)
    assert seconds_to_dark(board, lambda: board.inject(garbage)) < within_s
    with pytest.raises(DeviceError, match="damaged message"):
        laser.renew()
    laser.on(1)
    assert board.is_lit


def test_garbage_that_runs_into_a_renewal_is_reported_as_garbage(board, laser):
    laser.on(1)
    board.inject(b"x")
    with pytest.raises(DeviceError, match="damaged message"):
        laser.renew()
    assert not board.is_lit


@one_board_for_all
@given(garbage=st.binary(min_size=1, max_size=80))
def test_any_garbage_darkens_it(board, laser, garbage):
    laser.on(1)
    board.inject(garbage)
    board.wait(0.06)
    assert not board.is_lit


@one_board_for_all
@given(level=st.integers(1, 255), place=st.integers(0, 99), flip=st.integers(1, 255))
def test_a_damaged_request_never_lights_it(board, level, place, flip):
    line = bytearray(encode_line(7, "ON", level))
    line[place % len(line)] ^= flip
    board.inject(line)
    board.wait(0.06)
    assert board.probe().rises == 0


@pytest.mark.parametrize(
    "request_", ["ON", "ON 0", "ON 256", "ON -1", "ON 65537", "ON 1 1", "on 1", "LID 2", "KEEP 1"]
)
def test_a_request_that_it_does_not_know_is_refused_and_darkens_it(board, wire, request_):
    assert ask(wire, "ON 255").ok
    assert ask(wire, request_) == Reply(7, False, ("UNKNOWN",))
    assert not board.is_lit


def test_a_greeting_from_a_terminal_is_answered_and_darkens_it(board, wire):
    assert ask(wire, "ON 255").ok
    wire.write(encode_line(255, "HELLO").replace(b"\n", b"\r\n"))
    assert decode_reply(wire.readline()) == Reply(255, True, ("HEMALUX", "1"))
    assert not board.is_lit


@pytest.mark.parametrize("millis", [1000, 2**32 - 10_000], ids=["fresh", "as millis wraps"])
def test_laser_goes_dark_at_the_cap_though_the_host_keeps_renewing(board, laser, millis):
    board.set_millis(millis)
    laser.on(1)
    with pytest.raises(DeviceError, match="time limit"):  # noqa: PT012
        for _ in range(100):
            board.wait(0.3)
            laser.renew()
    pin = board.probe()
    assert (pin.high, pin.rises) == (False, 1)
    assert pin.high_s == pytest.approx(MAX_ON_S, abs=0.005)


def test_the_lease_keeps_its_length_as_millis_wraps(board, laser):
    board.set_millis(2**32 - 200)
    laser.on(1)
    board.wait(1)
    assert board.probe().high_s == pytest.approx(LEASE_S, abs=0.003)


def test_replies_that_nobody_reads_do_not_hold_up_the_loop(board, wire):
    # Each reply is longer than its request, so a sketch that waited to send would lose input.
    flood = encode_line(7, "HELLO") * 2000 + encode_line(7, "ON", 255)
    board.inject(flood)
    assert seconds_to_dark(board) <= LEASE_S
    wire.reset_input_buffer()
    assert ask(wire, "KEEP") == Reply(7, False, ("LAPSED",))


@pytest.mark.parametrize("power", [0.1, 0.5, 0.9])
def test_power_is_a_duty_cycle_too_fast_for_a_rolling_shutter(board, laser, power):
    laser.on(power)
    before = board.probe()
    board.wait(0.2)
    after = board.probe()
    span_s = after.now_s - before.now_s
    assert (after.high_s - before.high_s) / span_s == pytest.approx(power, abs=0.01)
    assert (after.rises - before.rises) / span_s == pytest.approx(31_250, rel=0.01)


@pytest.mark.parametrize("bootloader", BOOTLOADERS)
def test_the_pin_is_low_from_power_on_and_through_a_reset(make_board, bootloader):
    board = make_board(bootloader=BOOTLOADERS[bootloader])
    board.wait(2)
    pin = board.probe()
    assert (pin.rises, pin.driven) == (0, True)
    with closing(SerialLaser(board.port)) as laser:
        laser.open()
        laser.on(1)
        assert seconds_to_dark(board, board.reset) == 0
        board.wait(2)
        with pytest.raises(DeviceError, match="restarted"):
            laser.renew()
    assert board.probe().rises == 1


def test_a_reset_is_no_way_round_the_rest(board, wire):
    board.reset()
    board.wait(REST_S - 0.05)
    board.inject(encode_line(7, "ON", 255))
    assert board.probe().rises == 0


@pytest.mark.parametrize("bootloader", BOOTLOADERS)
def test_the_watchdog_darkens_and_restarts_a_hung_sketch(make_board, bootloader):
    board = make_board(bootloader=BOOTLOADERS[bootloader])
    board.wait(2)
    with closing(SerialLaser(board.port)) as laser:
        laser.open()
        for _ in range(2):  # it must be armed again after it has acted
            laser.on(0.5)
            assert seconds_to_dark(board, lambda: board.hang(interrupts=True)) < 0.14
            with pytest.raises(DeviceError, match="restarted"):
                laser.renew()


def test_the_watchdog_resets_a_sketch_that_hangs_with_interrupts_off(board, laser):
    laser.on(1)
    assert seconds_to_dark(board, lambda: board.hang(interrupts=False)) < 0.27
    board.wait(BOOT_S)
    with pytest.raises(DeviceError, match="restarted"):
        laser.renew()


def test_whether_a_lid_switch_is_fitted_outlasts_a_power_cut(board, laser):
    for fitted in (False, True):
        laser.set_lid_fitted(fitted)
        board.unplug()
        board.plug("ttyACM0")
        laser.open()
        assert laser.state().lid_fitted is fitted


def test_the_sketch_ships_in_a_folder_of_its_own_name_as_the_ide_requires():
    assert list(sketch_files()) == ["hemalux/hemalux.ino"]
