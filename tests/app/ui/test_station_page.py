from functools import partial

import pytest

from hemalux.rigs import live_rig
from hemalux.station import Station, load_station
from hemalux.ui import scan_page
from hemalux_hardware.procedure import ScanPlan
from tests.builders import enrol


def test_the_page_finds_checks_and_saves_the_devices(box, open_window, study):
    user = open_window(study)
    user.tap(user.go(user.window.station).check)
    assert "Ready, and saved" in user.sees and "✓ Light leaks" in user.sees
    assert user.window.kiosk.station == load_station()
    assert load_station().camera == "1"


@pytest.mark.parametrize(("unplugged", "message"), [("board", "cable"), ("camera", "unplugged")])
def test_unplugging_mid_scan_stores_nothing_and_the_next_scan_works(
    box, open_window, study, monkeypatch, unplugged, message
):
    person = enrol(study)
    user = open_window(
        study, live_rig(Station("ST-1", camera="1", laser=box.board.port, exposure_ms=16))
    )
    user.window.study.people.panel.scan_wanted.emit(person)
    page = user.window.scan
    user.tap(page.start, wait=False)
    user.qtbot.waitUntil(
        lambda: bool(page.live.state and page.live.state.recording), timeout=20_000
    )
    if unplugged == "board":
        box.board.unplug()
    else:
        box.capture.fault = "blocks"
    user.wait()
    assert message in user.sees
    assert study.scans.of(person.id) == []
    box.board.wait(0.5)
    assert not box.board.is_lit

    if unplugged == "board":
        box.board.plug("ttyACM-other")
    box.capture.replugged.set()
    monkeypatch.setattr(scan_page, "ScanPlan", partial(ScanPlan, 1))
    user.tap(page.start)
    assert len(study.scans.of(person.id)) == 1
