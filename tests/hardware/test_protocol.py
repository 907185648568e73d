import string

from hypothesis import given
from hypothesis import strategies as st

from hemalux_hardware.protocol import Reply, decode_reply, encode_line

numbers = st.integers(0, 255)
words = st.lists(
    st.text(string.ascii_uppercase + string.digits, min_size=1, max_size=7), max_size=5
)


def test_the_checksum_is_crc16_xmodem():
    assert encode_line(123456789) == b"123456789*31C3\n"  # the standard's own check value


@given(numbers, st.booleans(), words)
def test_a_reply_survives_the_round_trip(number, ok, said):
    line = encode_line(number, "OK" if ok else "ERR", *said)
    assert decode_reply(line) == Reply(number, ok, tuple(said))


@given(numbers, words, st.integers(0, 99), st.integers(1, 255))
def test_a_reply_with_any_byte_changed_is_dropped(number, said, place, flip):
    line = bytearray(encode_line(number, "OK", *said))
    line[place % len(line)] ^= flip
    assert decode_reply(bytes(line)) is None


@given(numbers, words, st.integers(0, 99))
def test_a_reply_cut_short_is_dropped(number, said, length):
    line = encode_line(number, "OK", *said)
    assert decode_reply(line[: length % len(line)]) is None


@given(st.binary(max_size=80))
def test_noise_is_never_a_reply(noise):
    assert decode_reply(noise + b"\n") is None


def test_a_port_that_echoes_is_not_taken_for_a_board():
    assert decode_reply(encode_line(1, "HELLO")) is None
