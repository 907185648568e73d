"""What the window expects of a page."""

from PySide6.QtWidgets import QWidget

from hemalux.ui.kiosk import Kiosk


class Page(QWidget):
    title: str
    public = True
    """Open to anyone, even while the kiosk is locked."""

    def __init__(self, kiosk: Kiosk) -> None:
        super().__init__()
        self.kiosk = kiosk

    def enter(self) -> None:
        """The page has come into view: bring it up to date, and put the focus where work starts."""

    def leave(self) -> None:
        """Drop whatever the next person at the kiosk should not see."""
