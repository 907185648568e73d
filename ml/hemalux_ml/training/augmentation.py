"""The finger paper's list: flipping, cropping, rotation, zoom, translation and colour jitter."""

import cv2
import numpy as np

from hemalux_domain.images import FRAME_SIDE, Pixels


def augment(frames: Pixels, rng: np.random.Generator) -> Pixels:
    """One mildly altered copy of each frame."""
    middle = (FRAME_SIDE - 1) / 2
    copies = np.empty(frames.shape, np.float32)
    for copy, frame in zip(copies, frames, strict=True):
        move = cv2.getRotationMatrix2D(
            (middle, middle), rng.uniform(-10, 10), rng.uniform(0.9, 1.1)
        )
        move = move + np.outer(rng.uniform(-2, 2, 2), (0, 0, 1))
        mirrored = frame[:, ::-1] if rng.random() < 0.5 else frame
        size = (FRAME_SIDE, FRAME_SIDE)
        copy[:] = cv2.warpAffine(mirrored, move, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    copies *= rng.uniform(0.95, 1.05, (len(frames), 1, 1, 1))
    copies *= rng.uniform(0.98, 1.02, (len(frames), 1, 1, 3))
    return copies.round().clip(0, 255).astype(np.uint8)
