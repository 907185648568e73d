import numpy as np
import pytest

from hemalux_ml.training.networks.gan import generate


def striped(classes, shape=(16, 16)):
    """Grey frames with a band of varied height, in the channel that their class names."""
    rng = np.random.default_rng(0)
    frames = rng.integers(70, 90, (len(classes), *shape, 3), dtype=np.uint8)
    for frame, channel in zip(frames, classes, strict=True):
        frame[rng.integers(2, shape[0] // 2) :, :, channel] = rng.integers(170, 250)
    return frames


def drawn(classes, wanted, seed=0, shape=(16, 16), steps=2, **options):
    frames, rng = striped(classes, shape), np.random.default_rng(seed)
    return generate(frames, np.array(classes), np.array(wanted, int), rng, steps=steps, **options)


def test_a_short_fit_gives_new_and_varied_images_of_the_wanted_class_however_rare():
    classes, wanted = [0] * 40 + [1] * 6 + [2], np.arange(60) % 3
    images = drawn(classes, wanted, steps=120).astype(float)
    assert np.mean(images.mean(axis=(1, 2)).argmax(axis=1) == wanted) > 0.9
    assert all(images[wanted == each].std(axis=0).mean() > 3 for each in range(3))
    assert np.abs(images[:, None] - striped(classes)).mean(axis=(2, 3, 4)).min() > 3


@pytest.mark.parametrize("shape", [(32, 32), (112, 40)])
def test_images_have_the_shape_of_the_frames(shape):
    images = drawn([0, 2] * 5, [2, 0, 2], shape=shape)
    assert (images.shape, images.dtype) == ((3, *shape, 3), np.uint8)


def test_a_seed_repeats_and_another_gives_other_images():
    first, same, other = (drawn([0, 1] * 5, [0, 1], seed) for seed in (1, 1, 2))
    assert np.array_equal(first, same)
    assert not np.array_equal(first, other)


def test_progress_is_reported_from_start_to_end():
    reports = []
    drawn([0, 1] * 5, [0], progress=lambda *report: reports.append(report))
    assert reports == [("Training the GAN", share) for share in (0, 0.5, 1)]


def test_wanting_nothing_gives_an_empty_stack():
    assert drawn([0, 1] * 5, []).shape == (0, 16, 16, 3)


def test_a_class_with_no_frames_is_not_made_up():
    with pytest.raises(ValueError, match="has frames of"):
        drawn([0, 2] * 5, [1])
