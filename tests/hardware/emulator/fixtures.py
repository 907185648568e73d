"""Fixtures that tests/hardware/conftest.py shares. Tests elsewhere import them from here."""

import os
from types import SimpleNamespace

import pytest
from serial.tools import list_ports

from tests.hardware.emulator import toolchain
from tests.hardware.emulator.board import EmulatedBoard


class PortList:
    """Takes the place of the computer's list of serial ports, so no test opens a real one."""

    def __init__(self):
        self._ports = {}

    def add(self, name, serial_number, vid=0x2341, pid=0x0043):
        self._ports[name] = SimpleNamespace(
            device=name, vid=vid, pid=pid, serial_number=serial_number, description="Arduino Uno"
        )

    def remove(self, name):
        del self._ports[name]

    def comports(self):
        return list(self._ports.values())


@pytest.fixture
def port_list(monkeypatch):
    ports = PortList()
    monkeypatch.setattr(list_ports, "comports", ports.comports)
    return ports


@pytest.fixture(scope="session")
def firmware_build(tmp_path_factory):
    if missing := toolchain.missing_tools():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"the emulated board needs {', '.join(missing)}: run 'python bootstrap.py test'")
    return toolchain.build(tmp_path_factory.mktemp("firmware"))


@pytest.fixture
def make_board(firmware_build, port_list, tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("dev"), []

    def make(**options):
        made.append(EmulatedBoard(firmware_build, folder, port_list, **options))
        return made[-1]

    yield make
    for board in made:
        board.close()


@pytest.fixture
def emulated_board(make_board):
    return make_board()
