"""The laser board's sketch, which ships with the package so that it matches the driver."""

from importlib import resources

_SKETCH = "hemalux"  # the Arduino IDE wants a sketch in a folder of its own name


def sketch_files() -> dict[str, bytes]:
    """Each file's content by its relative path, such as "hemalux/hemalux.ino"."""
    folder = resources.files(__name__) / _SKETCH
    return {
        f"{_SKETCH}/{file.name}": file.read_bytes() for file in folder.iterdir() if file.is_file()
    }
