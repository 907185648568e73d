"""`hemalux predict` on one image, as a whole process, against a plain torch and timm script."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import HEMALUX, run, side_by_side

PLAIN = [sys.executable, Path(__file__).with_name("plain_torch.py")]

with TemporaryDirectory() as scratch:
    images, model, weights = (Path(scratch, name) for name in ("set", "model", "weights"))
    run(HEMALUX, "simulate", images, "--people", 1000, "--signal", "strong", "--frames", 1)
    run(HEMALUX, "train", images, "--out", model)
    run(*PLAIN, "save", weights)
    image = next(images.glob("*/*.png"))
    costs = side_by_side(
        {
            "hemalux predict": [HEMALUX, "predict", model, image],
            "torch and timm": [*PLAIN, "predict", weights, image],
        },
        repeats=7,
    )

for name, cost in costs.items():
    print(f"{name:<16}{cost}")
ours, theirs = costs.values()
faster, smaller = theirs.seconds / ours.seconds, theirs.megabytes / ours.megabytes
print(f"{faster:.1f}× faster, in 1/{smaller:.1f} of the memory")
