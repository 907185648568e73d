"""Small files that claim or unpack to huge sizes, given to the real command with little memory."""

import os
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import cv2
import numpy as np
import openpyxl
import pytest
from PIL import Image

import hemalux_assets
from tests import builders

pytest.importorskip("resource")

CAP_BYTES = 1_500_000_000
CAPPED = f"""
import resource
resource.setrlimit(resource.RLIMIT_DATA, ({CAP_BYTES}, {CAP_BYTES}))
from hemalux.cli import main
main()
"""
MEGABYTE = 10**6


def capped(*arguments, code=1):
    command = [sys.executable, "-c", CAPPED, *map(str, arguments)]
    # Every thread's stack counts against the cap, and there would be some for every core.
    few_threads = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=few_threads)
    assert "Traceback" not in done.stderr
    assert done.returncode == code, done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def model():
    return Path(hemalux_assets.__file__).with_name("models") / "demo-none.hemalux"


def png_claiming(path, side):
    content = bytearray(builders.write_png(path).read_bytes())
    struct.pack_into(">II", content, 16, side, side)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    path.write_bytes(content)
    return path


def zip_with(path, source, part, megabytes, claimed=None):
    """A copy in which one part unpacks to that many spaces. One packed megabyte is repeated."""
    packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    block = packer.compress(b" " * MEGABYTE) + packer.flush(zlib.Z_FULL_FLUSH)
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for name in set(old.namelist()) - {part}:
            new.writestr(name, old.read(name))
        new.writestr(part, block * megabytes + packer.flush())
        entry = new.getinfo(part)
        entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, claimed or megabytes * MEGABYTE
    return path


@pytest.mark.parametrize("side", [9000, 60_000])
def test_a_picture_that_claims_too_many_pixels_is_refused(tmp_path, model, side):
    told = capped("predict", model, png_claiming(tmp_path / "a.png", side))
    assert "a.png has more than 80 megapixels" in told


def test_a_200_megapixel_phone_photo_is_read(tmp_path, model):
    Image.new("L", (16_320, 12_240), 90).save(tmp_path / "a.jpg")
    assert '"status": "unfamiliar"' in capped(
        "predict", model, tmp_path / "a.jpg", "--json", code=0
    )


def test_a_picture_just_inside_the_limit_is_read(tmp_path, model):
    Image.new("P", (10_000, 8000)).save(tmp_path / "a.png", transparency=0, compress_level=1)
    assert '"status": "unfamiliar"' in capped(
        "predict", model, tmp_path / "a.png", "--json", code=0
    )


def test_a_workbook_that_unpacks_to_gigabytes_is_refused(tmp_path, study):
    openpyxl.Workbook().save(tmp_path / "small.xlsx")
    path = zip_with(tmp_path / "a.xlsx", tmp_path / "small.xlsx", "xl/worksheets/sheet1.xml", 2000)
    assert "holds over 200 MB" in capped("import", "roster", path, "--study", study.location)


def test_a_table_with_too_many_rows_is_refused(tmp_path, study):
    (path := tmp_path / "a.csv").write_text("Name,Age\n" + "A,1\n" * 5_000_000)
    told = capped("import", "roster", path, "--study", study.location)
    assert "more than 1,000,000 rows" in told


@pytest.mark.parametrize("command", [("import", "roster"), ("consent-text", "--set")])
def test_a_huge_text_file_is_refused(tmp_path, study, command):
    with (path := tmp_path / "a.txt").open("wb") as file:
        file.truncate(201 * MEGABYTE)
    assert "holds over 200 MB" in capped(*command, path, "--study", study.location)


@pytest.mark.parametrize(
    ("part", "megabytes", "message"),
    [
        ("network.onnx", 2000, "network.onnx of over 700 MB"),
        ("card.json", 101, "card.json of over 100 MB"),
        ("report.html", 101, "report.html of over 100 MB"),
    ],
)
def test_a_model_that_unpacks_too_far_is_refused(tmp_path, model, part, megabytes, message):
    assert message in capped("model", "show", zip_with(tmp_path / "a", model, part, megabytes))


def test_a_model_that_understates_its_size_is_not_unpacked(tmp_path, model):
    path = zip_with(tmp_path / "a", model, "network.onnx", 2000, claimed=1000)
    assert "is damaged" in capped("model", "show", path)


def scan_of(video, study):
    person = builders.enrol(study)
    return capped("scan", "--study", study.location, "--person", person.id, "--camera", video)


def write_mjpeg(path, frames, fps):
    writer = cv2.VideoWriter(
        str(path), cv2.VideoWriter.fourcc(*"MJPG"), fps, frames[0].shape[1::-1]
    )
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def test_an_oversize_video_is_refused(tmp_path, study):
    video = write_mjpeg(tmp_path / "a.avi", [np.zeros((4112, 4112, 3), np.uint8)], 30)
    assert "larger than 4096×4096" in scan_of(video, study)


def test_only_the_first_minute_of_an_hours_long_video_counts(tmp_path, study):
    lit, dark = builders.finger_frames(seconds=0.1)[0], np.zeros((48, 64, 3), np.uint8)
    frames = [dark] * 35 + [cv2.resize(lit, (64, 48))[..., ::-1]] * 3600
    assert "dark" in scan_of(write_mjpeg(tmp_path / "a.avi", frames, 0.5), study)
