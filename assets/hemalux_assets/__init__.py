"""What ships beside the code: the demo's models and the window's icons."""

from importlib.resources import files


def demo_model(signal: str) -> bytes:
    """Trained from scratch on simulated fingers with this signal. `rebuild.py` makes them."""
    return (files(__name__) / "models" / f"demo-{signal}.hemalux").read_bytes()


def icon_svg(name: str) -> str:
    """Drawn in `currentColor`."""
    return (files(__name__) / "icons" / f"{name}.svg").read_text("utf-8")
