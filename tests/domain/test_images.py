import cv2
import numpy as np
import pytest
from PIL import Image

from hemalux_domain import images
from hemalux_domain.errors import InputError
from hemalux_domain.images import read_picture, shrink
from tests.builders import noise, write_png

PIXELS = noise(40, 60)


def sixteen_bits(path):
    path.write_bytes(cv2.imencode(path.suffix, PIXELS[..., ::-1].astype(np.uint16) * 257)[1])


def rotated_by_exif(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS)).save(path, exif=exif)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("пальце 指.png", Image.fromarray(PIXELS).save),
        ("a.bmp", Image.fromarray(PIXELS).save),
        ("a.TIFF", Image.fromarray(PIXELS).save),
        ("alpha.png", Image.fromarray(PIXELS).convert("RGBA").save),
        ("16.png", sixteen_bits),
        ("16.tiff", sixteen_bits),
        ("exif.png", rotated_by_exif),
        ("exif.tiff", rotated_by_exif),
    ],
)
def test_one_picture_gives_the_same_pixels_however_it_was_saved(tmp_path, name, write):
    write(tmp_path / name)
    assert np.array_equal(read_picture(tmp_path / name).pixels, PIXELS)


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    Image.fromarray(PIXELS[..., 0].astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert np.array_equal(read_picture(tmp_path / "a.png").pixels[..., 1], PIXELS[..., 0])


def test_transparent_pixels_are_black(tmp_path):
    Image.new("RGBA", (4, 4), (200, 10, 10, 0)).save(tmp_path / "a.png")
    assert not read_picture(tmp_path / "a.png").pixels.any()


@pytest.mark.parametrize("simulated", [True, False])
def test_a_png_carries_its_simulated_mark(tmp_path, simulated):
    assert read_picture(write_png(tmp_path / "a.png", simulated=simulated)).simulated is simulated


@pytest.mark.parametrize("keep", [0, 20, 1500])
def test_a_cut_off_picture_is_refused_by_name(tmp_path, keep):
    path = write_png(tmp_path / "cut.png")
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(InputError, match=r"cut\.png is damaged"):
        read_picture(path)


def test_a_picture_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 1000)
    with pytest.raises(InputError, match="megapixels"):
        read_picture(write_png(tmp_path / "a.png"))


def test_shrinking_averages_and_leaves_a_frame_as_it_is():
    frame = shrink(noise(480, 640))
    assert frame.shape == (32, 32, 3)
    assert frame.std() < 8
    assert np.array_equal(shrink(frame), frame)
