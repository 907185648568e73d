"""The ten rows of the gel paper's Table 4, and our own graders."""

from dataclasses import replace

from hemalux_ml.recipes.recipe import (
    DEFAULT_RECIPE,
    Backbone,
    Body,
    Descent,
    Head,
    Recipe,
    Schedule,
)

PAPER_EPOCHS = 150
"""The paper runs 440, but by then its rate has long been too small to move a weight."""

_PLAIN = Descent(
    PAPER_EPOCHS, 1e-3, Schedule.HALVE_EVERY_10, 128, 5e-4, low_precision=True, at_once=32
)
_STEPPED = replace(_PLAIN, schedule=Schedule.TENTH_EVERY_50)
_ALEXNET = Backbone("AlexNet", Body.ALEXNET, side=224)
_WITH_SE = Backbone("AlexNet with SE", Body.ALEXNET_SE, side=224)


def _baseline(name: str, title: str) -> Recipe:
    backbone = Backbone(name, Body.POOLED, side=224)
    return Recipe(name, f"{title} from scratch.", backbone, Head.OWN, replace(_PLAIN, at_once=16))


PAPERS = (
    Recipe("alexnet", "AlexNet, with the rate halved every 10 epochs.", _ALEXNET, Head.OWN, _PLAIN),
    Recipe("alexnet-se", "AlexNet with the SE block.", _WITH_SE, Head.OWN, _PLAIN),
    _baseline("vgg16", "VGG-16"),
    _baseline("resnet50", "ResNet-50"),
    _baseline("densenet201", "DenseNet-201"),
    Recipe("alexnet-svm", "AlexNet's features, and an SVM.", _ALEXNET, Head.SVM, _PLAIN),
    Recipe("alexnet-elm", "AlexNet's features, and an ELM.", _ALEXNET, Head.ELM, _PLAIN),
    Recipe(
        "alexnet-step", "AlexNet, with a tenth of the rate every 50.", _ALEXNET, Head.OWN, _STEPPED
    ),
    Recipe(
        "alexnet-gce", "AlexNet with GCELoss.", _ALEXNET, Head.OWN, replace(_PLAIN, gce_loss=True)
    ),
    Recipe(
        "paper",
        "The gel paper's AlexNet with the SE block, GCELoss and its step schedule. Slow on a CPU.",
        _WITH_SE,
        Head.OWN,
        replace(_STEPPED, gce_loss=True),
    ),
)
OURS = (
    Recipe(
        DEFAULT_RECIPE,
        "The shipped grader's features, with a kernel head for your wells. Trains in seconds.",
        Backbone("the shipped grader", Body.SHIPPED_GRADER),
    ),
    Recipe(
        "compact",
        "The shipped grader's network, from scratch. Needs hundreds of wells.",
        Backbone("a small convolutional network", Body.COLUMN),
        Head.OWN,
        Descent(40, 3e-3, Schedule.COSINE, 64, 1e-5, low_precision=True),
    ),
)
