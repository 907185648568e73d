"""The ways to train a model, as rows. Listing them needs no torch."""

from dataclasses import dataclass

from hemalux_domain.errors import InputError

DEFAULT_RECIPE = "optimized"


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str
    network: str
    """The name in timm."""
    pretrained: bool
    side: int
    """The size that the network enlarges a 32×32 frame to."""
    stages: int
    """How many of EfficientNet's seven stages are kept and measured."""
    epochs: int = 0
    """With none, the network stays frozen and only a kernel head is fitted."""


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(
            "optimized",
            "Pretrained EfficientNet-B0 with a kernel head. Trains in seconds.",
            network="efficientnet_b0.ra_in1k",
            pretrained=True,
            side=64,
            stages=5,
        ),
        Recipe(
            "compact",
            "A small EfficientNet from scratch. Needs no download, but many more people.",
            network="efficientnet_b0",
            pretrained=False,
            side=32,
            stages=3,
            epochs=12,
        ),
    )
}


def find_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise InputError(f"There is no recipe '{name}'. Choose from: {', '.join(RECIPES)}.")
    return RECIPES[name]
