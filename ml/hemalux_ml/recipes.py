"""The ways to train a model, as rows. Listing them needs no torch."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from hemalux_domain.errors import InputError

DEFAULT_RECIPE = "optimized"
PAPER_RECIPES = ("paper", "resnet", "vgg16")


class Body(Enum):
    """How the timm network is cut to give features."""

    STAGES = auto()
    """An EfficientNet's first stages, each summarised by its mean and spread."""
    PAPER = auto()
    """An EfficientNet with a stride-1 stem and no 1280-wide head."""
    CONVOLUTIONS = auto()
    """Everything before the classifier, averaged."""
    POOLED = auto()
    """The network's own last features."""
    NONE = auto()
    """No network: the photodetector's voltage is the one feature."""


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str
    network: str
    """The name in timm."""
    body: Body
    pretrained: bool = False
    side: int = 32
    """The size that the network enlarges a 32×32 frame to."""
    stage_widths: tuple[int, ...] = ()
    """For `Body.STAGES`: the channels of each stage that is kept."""
    epochs: int = 0
    """With none, a kernel head is fitted to the network's features."""
    learning_rate: float = 1e-3
    anneal: bool = False


_ROWS = (
    Recipe(
        "optimized",
        "Pretrained EfficientNet-B0 with a kernel head. Trains in seconds.",
        "efficientnet_b0.ra_in1k",
        Body.STAGES,
        pretrained=True,
        side=64,
        stage_widths=(16, 24, 40, 80, 112),
    ),
    Recipe(
        "compact",
        "A small EfficientNet from scratch. Needs no download, but many more people.",
        "efficientnet_b0",
        Body.STAGES,
        stage_widths=(16, 24, 40),
        epochs=15,
        learning_rate=3e-3,
        anneal=True,
    ),
    Recipe(
        "paper",
        "The finger paper's EfficientNet, from scratch for 30 epochs. Takes minutes.",
        "efficientnet_b0",
        Body.PAPER,
        epochs=30,
    ),
    Recipe(
        "resnet", "The paper's first baseline, as ResNet-18.", "resnet18", Body.POOLED, epochs=30
    ),
    Recipe(
        "vgg16",
        "The paper's second baseline: VGG-16 with batch normalisation and one linear layer.",
        "vgg16_bn",
        Body.CONVOLUTIONS,
        epochs=30,
    ),
    Recipe(
        "voltage",
        "The paper's other approach: ranges of the photodetector's voltage. Uses no images.",
        "none",
        Body.NONE,
    ),
)
RECIPES = {recipe.name: recipe for recipe in _ROWS}


def find_recipe(name: str, *, epochs: int | None = None, from_scratch: bool = False) -> Recipe:
    """A row, or any timm model by name. Whether timm knows the name shows when it is loaded."""
    recipe = RECIPES.get(name)
    if recipe is None:
        network = re.sub("^timm[:/]", "", name)
        if not re.fullmatch(r"[a-z][\w.]*", network):  # timm takes "hf-hub:" for a place to fetch
            raise unknown_recipe(name)
        summary = f"Pretrained {network} with a kernel head."
        recipe = Recipe(network, summary, network, Body.POOLED, pretrained=True, side=64)
    if epochs is None and not (from_scratch and recipe.pretrained):
        return recipe
    if recipe.body is Body.NONE:
        raise InputError("The recipe 'voltage' has no network to train. Leave out --epochs.")
    epochs = epochs or recipe.epochs or 30
    scratch = from_scratch and recipe.pretrained
    return replace(
        recipe,
        name=f"{recipe.name}, {epochs} epochs{' from scratch' * scratch}",
        summary=f"{recipe.network}, trained end to end.",
        epochs=epochs,
        pretrained=recipe.pretrained and not from_scratch,
    )


def unknown_recipe(name: str) -> InputError:
    return InputError(
        f"There is no recipe or timm model '{name}'. Choose from {', '.join(RECIPES)}, "
        "or give a timm name such as resnet18.a1_in1k."
    )
