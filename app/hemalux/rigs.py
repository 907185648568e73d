"""From the names of a camera and a laser to a rig. Nothing falls back to the simulator."""

import re
from datetime import datetime
from pathlib import Path

from hemalux.station import Station
from hemalux_db.study import Study
from hemalux_domain.errors import InputError
from hemalux_domain.scan import RigKind
from hemalux_hardware.replay import Replay
from hemalux_hardware.rig import Rig
from hemalux_hardware.serial_laser import SerialLaser
from hemalux_hardware.simulated.box import SimulatedBox
from hemalux_hardware.simulated.finger import conditions_at
from hemalux_hardware.webcam import Webcam

SIMULATED = "sim"
NO_LASER = "none"


def choose_rig(
    study: Study, station: Station, camera: str | None = None, laser: str | None = None
) -> Rig:
    """What is not named comes from the station, or in a simulated study is the simulated box."""
    if SIMULATED in (camera, laser) or (study.simulated and camera is None and laser is None):
        study.scans.check_rig(RigKind.SIMULATED)
        if {camera, laser} - {SIMULATED, None}:
            raise InputError(
                "The simulated camera and laser only work together. Give 'sim' for both."
            )
        box = SimulatedBox(
            study.signal, conditions_at(station.id, datetime.now().astimezone().date())
        )
        return Rig(RigKind.SIMULATED, box, box)

    camera = camera or station.camera
    if camera is None:
        raise InputError(
            "This station has no camera yet. Set one up on the Station page or with "
            "'hemalux doctor', or give --camera with a camera's number or a video."
        )
    number = re.fullmatch(r"(?:/dev/video)?([0-9]{1,3})", camera)
    if number is None:
        if laser not in (None, NO_LASER):
            raise InputError(f"A video is replayed with no laser. Leave out the port {laser}.")
        return replay_rig(Path(camera))

    laser = laser or station.laser
    if laser is None:
        raise InputError(
            f"Say what lights the finger for camera {camera}: --laser with the board's port, "
            "or --laser none for a steady lamp."
        )
    if laser == NO_LASER:
        return Rig(RigKind.LAMP, Webcam(int(number[1])))
    return Rig(RigKind.LASER, Webcam(int(number[1])), SerialLaser(laser))


def replay_rig(video: Path) -> Rig:
    return Rig(RigKind.REPLAY, Replay(video))
