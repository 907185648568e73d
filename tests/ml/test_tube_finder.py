import cv2
import numpy as np
import pytest

from hemalux_domain.images import IMAGE_SUFFIXES, read_picture
from hemalux_domain.sample import Hemolysis
from hemalux_hardware.simulated.photography import backdrop, photographed
from hemalux_hardware.simulated.tube import tube_photo
from hemalux_ml.tube_finder import find_tube

WALL, BLOOD, STRAW, CAP = (215, 215, 215), (90, 12, 16), (225, 200, 120), (190, 25, 30)


def drawn(layer=STRAW, background=WALL, middles=(300,), tilt_degrees=0):
    """Made without the renderer: 100 px wide, with 200 px of liquid on 150 px of cells."""
    photo = np.full((800, 600, 3), background, np.uint8)
    glass = (150, 150, 150)
    for x in middles:
        cv2.rectangle(photo, (x - 50, 350), (x + 50, 550), layer, -1)
        cv2.line(photo, (x - 50, 350), (x + 50, 350), glass, 4)
        cv2.rectangle(photo, (x - 50, 550), (x + 50, 650), BLOOD, -1)
        cv2.circle(photo, (x, 650), 50, BLOOD, -1)
        for wall in (x - 50, x + 50):
            cv2.line(photo, (wall, 150), (wall, 650), glass, 4)
        cv2.rectangle(photo, (x - 60, 60), (x + 60, 190), CAP, -1)
    turn = cv2.getRotationMatrix2D((300, 400), tilt_degrees, 1)
    return cv2.warpAffine(photo, turn, (600, 800), borderValue=background)


def where(crop, colour):
    return np.abs(crop.astype(int) - colour).max(axis=2) < 10


@pytest.mark.parametrize("hemolysis", Hemolysis)
def test_rendered_tubes_are_found(hemolysis):
    rng = np.random.default_rng(0)
    assert sum(find_tube(tube_photo(hemolysis, rng)) is None for _ in range(25)) <= 1


@pytest.mark.parametrize("tilt_degrees", [-12, 0, 7])
@pytest.mark.parametrize("background", [WALL, (8, 8, 8), (70, 120, 190)])
def test_the_crop_is_upright_and_holds_both_layers_but_not_the_red_cap(background, tilt_degrees):
    crop = find_tube(drawn(background=background, tilt_degrees=tilt_degrees))
    cells = where(crop, BLOOD)
    assert cells.any(axis=1).sum() == pytest.approx(150, abs=6)
    assert cells.any(axis=0).sum() == pytest.approx(100, abs=8)
    assert where(crop, STRAW).any(axis=1).sum() == pytest.approx(200, abs=8)
    assert crop.shape[0] < 430 and crop.shape[1] < 145


def test_a_colourless_layer_is_kept_up_to_its_meniscus():
    assert 350 < len(find_tube(drawn(layer=WALL))) < 430


def test_the_air_above_an_evenly_red_liquid_is_left_out():
    assert 350 < len(find_tube(drawn(layer=BLOOD))) < 430


def test_a_large_photo_gives_a_crop_at_its_own_resolution():
    small, large = find_tube(drawn()), find_tube(cv2.resize(drawn(), (3000, 4000)))
    assert large.shape[:2] == pytest.approx(5 * np.array(small.shape[:2]), rel=0.05)


@pytest.mark.parametrize("middles", [(150, 450), (120, 300, 480)])
def test_one_of_several_tubes_is_not_picked_by_guessing(middles):
    assert find_tube(drawn(middles=middles)) is None


def test_red_things_that_are_not_tubes_are_refused():
    ball, square, bar = np.full((3, 320, 240, 3), WALL, np.uint8)
    cv2.circle(ball, (120, 200), 30, BLOOD, -1)
    cv2.rectangle(square, (90, 170), (150, 230), BLOOD, -1)
    cv2.line(bar, (120, 80), (120, 260), BLOOD, 30)
    assert all(find_tube(photo) is None for photo in (ball, square, bar))


@pytest.mark.parametrize("shape", [(1, 1), (2, 5000), (40, 40), (320, 240)])
def test_flat_colours_and_noise_of_any_size_are_refused(shape):
    noise = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    for photo in (noise, np.zeros_like(noise), np.full_like(noise, BLOOD)):
        assert find_tube(photo) is None


def test_a_cluttered_room_is_refused():
    rng = np.random.default_rng(0)
    rooms = (photographed(backdrop(rng, 320, 240, clutter=6), rng) for _ in range(20))
    assert all(find_tube(room) is None for room in rooms)


@pytest.mark.parametrize("name", ["white-cells", "breastmnist", "gel-cards"])
def test_real_pictures_of_other_things_are_nearly_all_refused(real_data, name):
    paths = sorted(path for path in (real_data / name).rglob("*") if path.suffix in IMAGE_SUFFIXES)
    found = [find_tube(read_picture(path).pixels) is not None for path in paths[:200]]
    assert np.mean(found) < 0.05
