"""Frozen networks as ONNX, from frames to `features`."""

import gc
import hashlib
from contextlib import suppress
from pathlib import Path

import hemalux_assets
from hemalux_domain.errors import InputError
from hemalux_domain.files import write_whole
from hemalux_ml.model_file import decode_model_file
from hemalux_ml.recipes.recipe import Backbone, Body
from hemalux_ml.training.heads.graphs import up_to_features
from hemalux_ml.training.workshop import Workshop


def frozen_body(backbone: Backbone, shape: tuple[int, ...], workshop: Workshop) -> bytes:
    """Loading torch and exporting take far longer than the rest, so the result is kept."""
    if backbone.body is Body.SHIPPED_GRADER:
        return up_to_features(decode_model_file(hemalux_assets.gel_grader()).network)
    weights = weights_file(backbone, workshop.weights_folder)
    definition = (Path(__file__).parent / "networks" / "classifier.py").read_bytes()
    key = hashlib.sha256(repr((backbone, shape)).encode() + definition)
    key.update(weights.read_bytes() if weights else b"")
    file = workshop.cache / f"network-{key.hexdigest()[:16]}.sha256+onnx"
    with suppress(OSError):
        kept = file.read_bytes()
        if hashlib.sha256(kept[32:]).digest() == kept[:32]:
            return kept[32:]

    gc.disable()  # these make millions of objects that live on, and collecting only revisits them
    try:
        from hemalux_ml.training.networks.classifier import make_body
        from hemalux_ml.training.networks.onnx_export import to_onnx

        graph = to_onnx(make_body(backbone, weights, shape), shape, "features")
    finally:
        gc.freeze()
        gc.enable()
    with suppress(OSError):  # without a cache it is only slower
        write_whole(file, hashlib.sha256(graph).digest() + graph)
    return graph


def weights_file(backbone: Backbone, folder: Path | None) -> Path | None:
    if folder is None or not backbone.pretrained:
        return None
    file = folder / "model.safetensors"  # never a checkpoint: loading one can run code
    if not file.is_file():
        raise InputError(
            f"There is no {file}. Fetch it from huggingface.co/timm/{backbone.network}."
        )
    return file
