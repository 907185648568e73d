"""The alternative: the finger paper's network as a plain torch and timm script.

python plain_torch.py fit IMAGE_SET
python plain_torch.py save WEIGHTS
python plain_torch.py predict WEIGHTS IMAGE
"""

import sys
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image


def paper_network(classes=4):
    network = timm.create_model("efficientnet_b0")
    network.conv_stem.stride = (1, 1)
    network.conv_head = network.bn2 = torch.nn.Identity()
    network.classifier = torch.nn.Linear(320, classes)
    return network


def load_image(path):
    pixels = np.array(Image.open(path).convert("RGB").resize((32, 32)))
    return torch.from_numpy(pixels).permute(2, 0, 1) / 255


def fit(folder):
    paths = sorted(Path(folder).glob("*/*.png"))
    classes, labels = np.unique([path.parent.name for path in paths], return_inverse=True)
    data = torch.utils.data.TensorDataset(
        torch.stack(list(map(load_image, paths))), torch.tensor(labels)
    )
    network = paper_network(len(classes))
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)
    for _ in range(30):
        for images, wanted in torch.utils.data.DataLoader(data, 32, shuffle=True):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(images), wanted).backward()
            optimiser.step()


def save(weights):
    torch.save(paper_network().state_dict(), weights)


def predict(weights, image):
    network = paper_network().eval()
    network.load_state_dict(torch.load(weights))
    with torch.inference_mode():
        print(network(load_image(image)[None]).softmax(1))


if __name__ == "__main__":
    {"fit": fit, "save": save, "predict": predict}[sys.argv[1]](*sys.argv[2:])
