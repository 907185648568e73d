"""One frame through the default model, against the paper's network in eager PyTorch."""

from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from measure import HEMALUX, milliseconds, run
from plain_torch import load_image, paper_network

from hemalux_domain.images import read_picture
from hemalux_ml.model import Model
from hemalux_ml.model_file import read_model_file

with TemporaryDirectory() as scratch:
    images, path = Path(scratch, "set"), Path(scratch, "model")
    run(HEMALUX, "simulate", images, "--people", 1000, "--signal", "strong", "--frames", 1)
    run(HEMALUX, "train", images, "--out", path)
    image = next(images.glob("*/*.png"))
    model, frames = Model(read_model_file(path)), read_picture(image).pixels[None]
    network, tensor = paper_network().eval(), load_image(image)[None]

contestants = {
    "hemalux, frame to reading": lambda: model.read(frames, simulated=True),
    "eager PyTorch": lambda: network(tensor).softmax(1),
}
with torch.inference_mode():
    ours, theirs = milliseconds(contestants, repeats=100).values()
print(f"{theirs / ours:.1f}× faster")
