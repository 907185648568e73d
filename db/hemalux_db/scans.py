"""The scans of a study, images included."""

import hashlib
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, delete, insert, select, update

from hemalux_db.database import Database
from hemalux_db.people import require_person
from hemalux_db.schema import scan as scan_table
from hemalux_db.schema import scan_image
from hemalux_domain.errors import StudyError
from hemalux_domain.ids import new_id, tidy_id
from hemalux_domain.images import FRAME_SIDE, encode_png
from hemalux_domain.scan import Digit, Hand, RigKind, RigSettings, Scan, StoredScan

_IMAGE_BYTES_PER_PIXEL = 2_900_000 / (640 * 480)  # keeps a whole 640×480 scan under 3 MB

_LISTED = select(*(column for column in scan_table.c if column.name != "trace"))


class Scans:
    def __init__(self, database: Database, *, simulated: bool) -> None:
        self._database = database
        self._simulated = simulated

    def check_rig(self, kind: RigKind) -> None:
        if kind is RigKind.SIMULATED and not self._simulated:
            raise StudyError(
                "A real study takes no simulated scans. Use a camera or a video, "
                "or practise in a study made with 'hemalux init FOLDER --simulated'."
            )

    def add(self, person_id: str, scan: Scan, station: str) -> StoredScan:
        self.check_rig(scan.rig.kind)
        scan_id = new_id("S")
        images = [{"scan_id": scan_id, **image} for image in self._encode_images(scan)]
        with self._database.writing() as connection:
            connection.execute(
                insert(scan_table).values(
                    id=scan_id,
                    person_id=require_person(connection, person_id).id,
                    station=station,
                    day=scan.started_at.astimezone().date(),
                    started_at=scan.started_at,
                    hand=scan.hand,
                    digit=scan.digit,
                    rig=msgspec.json.encode(scan.rig).decode(),
                    pulse_bpm=scan.pulse_bpm,
                    detector_v=scan.detector_v,
                    frames_sha256=hashlib.sha256(scan.frames.tobytes()).hexdigest(),
                    frames=scan.frames.tobytes(),
                    trace=np.column_stack([scan.times_s, scan.colours]).astype("<f4").tobytes(),
                )
            )
            connection.execute(insert(scan_image), images)
            return _require_scan(connection, scan_id)

    def of(self, person_id: str) -> list[StoredScan]:
        """Oldest first."""
        query = _LISTED.where(scan_table.c.person_id == tidy_id(person_id))
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(scan_table.c.started_at))
            return [_stored(row) for row in rows]

    def get(self, scan_id: str) -> StoredScan:
        with self._database.reading() as connection:
            return _require_scan(connection, scan_id)

    def other_owner(self, scan: StoredScan) -> str | None:
        """Someone else who has the very same frames, as when one video is replayed for both."""
        same = scan_table.c.frames_sha256 == hashlib.sha256(scan.frames.tobytes()).hexdigest()
        query = select(scan_table.c.person_id).where(same, scan_table.c.person_id != scan.person_id)
        with self._database.reading() as connection:
            owner: str | None = connection.scalar(query.limit(1))
        return owner

    def full_size_pngs(self, scan_id: str, *, laser_off: bool = False) -> list[bytes]:
        query = (
            select(scan_image.c.png)
            .where(scan_image.c.scan_id == scan_id, scan_image.c.laser_off == laser_off)
            .order_by(scan_image.c.position)
        )
        with self._database.reading() as connection:
            return list(connection.scalars(query))

    def trace(self, scan_id: str) -> NDArray[np.float32]:
        """A row for every frame that the camera gave: seconds, then mean red, green and blue."""
        query = select(scan_table.c.trace).where(scan_table.c.id == scan_id)
        with self._database.reading() as connection:
            return np.frombuffer(connection.execute(query).scalar_one(), "<f4").reshape(-1, 4)

    def move(self, scan_id: str, person_id: str) -> StoredScan:
        with self._database.writing() as connection:
            scan_id = _require_scan(connection, scan_id).id
            connection.execute(
                update(scan_table)
                .where(scan_table.c.id == scan_id)
                .values(person_id=require_person(connection, person_id).id)
            )
            return _require_scan(connection, scan_id)

    def delete(self, scan_id: str) -> None:
        with self._database.writing() as connection:
            scan_id = _require_scan(connection, scan_id).id
            connection.execute(delete(scan_table).where(scan_table.c.id == scan_id))

    def _encode_images(self, scan: Scan) -> list[dict[str, object]]:
        """Noise does not compress, so a very noisy scan keeps fewer full-size frames."""
        height, width, _ = scan.full_frames[0].shape
        room = _IMAGE_BYTES_PER_PIXEL * height * width
        dark = [] if scan.dark_frame is None else [scan.dark_frame]
        images: list[dict[str, object]] = []
        for position, pixels in enumerate([*dark, *scan.full_frames]):
            png = encode_png(pixels, simulated=self._simulated)
            room -= len(png)
            if room >= 0 or position <= len(dark):
                images.append({"laser_off": position < len(dark), "position": position, "png": png})
        return images


def _require_scan(connection: Connection, scan_id: str) -> StoredScan:
    row = connection.execute(_LISTED.where(scan_table.c.id == tidy_id(scan_id))).first()
    if row is None:
        raise StudyError(f"This study has no scan '{scan_id}'. Look it up with 'hemalux scans'.")
    return _stored(row)


def _stored(row: Row[Any]) -> StoredScan:
    return StoredScan(
        id=row.id,
        person_id=row.person_id,
        station=row.station,
        day=row.day,
        started_at=row.started_at,
        hand=Hand(row.hand),
        digit=Digit(row.digit),
        rig=msgspec.json.decode(row.rig, type=RigSettings),
        frames=np.frombuffer(row.frames, np.uint8).reshape(-1, FRAME_SIDE, FRAME_SIDE, 3),
        pulse_bpm=row.pulse_bpm,
        detector_v=row.detector_v,
    )
