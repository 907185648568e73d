"""What ships beside the code: the demo's models and the window's icons."""

from importlib.resources import files
from pathlib import Path


def demo_model(signal: str) -> bytes:
    """Trained from scratch on simulated fingers with this signal. `rebuild.py` makes them."""
    return (files(__name__) / "models" / f"demo-{signal}.hemalux").read_bytes()


def icon_path(name: str) -> Path:
    return Path(str(files(__name__) / "icons" / f"{name}.svg"))
