from tests.hardware.emulator.fixtures import emulated_board, firmware_build, make_board, port_list

__all__ = ["emulated_board", "firmware_build", "make_board", "port_list"]
