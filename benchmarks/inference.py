"""One frame through the default model, against the paper's network in eager PyTorch."""

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from measure import HEMALUX, run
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
times_ms = {name: [] for name in contestants}
with torch.inference_mode():
    for _ in range(10):
        for name, call in contestants.items():
            time.sleep(0.2)  # until the other's threads have stopped spinning
            for _ in range(100):
                started = time.perf_counter()
                call()
                times_ms[name].append(1000 * (time.perf_counter() - started))

ours, theirs = medians = [statistics.median(times) for times in times_ms.values()]
for name, median in zip(contestants, medians, strict=True):
    print(f"{name:<28}{median:6.2f} ms")
print(f"{theirs / ours:.1f}× faster")
