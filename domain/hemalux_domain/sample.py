"""A tube of blood, and how far its cells have dissolved."""

from enum import StrEnum


class Hemolysis(StrEnum):
    """What the eye sees in a tube. These are not a hemolysis index, and have no unit."""

    NONE = "none"
    """Sediment under a clear layer."""
    PARTIAL = "partial"
    """Some sediment, under a tinted layer with particles."""
    COMPLETE = "complete"
    """Evenly red, with no sediment."""
