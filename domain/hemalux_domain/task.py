"""The three things that a model can be for."""

from enum import StrEnum

from hemalux_domain.gel.grade import Grade
from hemalux_domain.images import FRAME_SIDE
from hemalux_domain.sample import Hemolysis


class Task(StrEnum):
    FINGER = "finger"
    GEL = "gel"
    HEMOLYSIS = "hemolysis"

    @property
    def frame_size(self) -> tuple[int, int]:
        """Height and width."""
        sizes = {Task.GEL: (112, 40), Task.HEMOLYSIS: (64, 64)}
        return sizes.get(self, (FRAME_SIDE, FRAME_SIDE))

    @property
    def classes(self) -> tuple[str, ...]:
        """Its own, in their order. Blood groups are two questions, and each has its classes."""
        kinds = {Task.GEL: tuple(Grade), Task.HEMOLYSIS: tuple(Hemolysis)}
        return tuple(map(str, kinds.get(self, ())))

    def owns(self, labels: set[str]) -> bool:
        """Any task trains on any labels, but only its own make a model that a kiosk can use."""
        return labels <= set(self.classes)
