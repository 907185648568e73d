import numpy as np
import pytest

from hemalux_db.export import export_study, study_cohort
from hemalux_db.image_set import read_image_set
from hemalux_domain.cohort import Exported
from hemalux_domain.errors import StudyError
from hemalux_domain.images import read_picture
from hemalux_domain.person import Sex
from tests.builders import enrol


def test_an_export_reads_back_as_the_study_that_it_came_from(study, tmp_path):
    enrol(study, "B-", scans=2, age=30, sex=Sex.MALE)
    enrol(study, "AB", scans=1)
    enrol(study, "", scans=1)
    enrol(study, "O+")
    assert export_study(study, tmp_path / "out") == Exported(2, 3, 48, unlabelled=1)
    exported, own = read_image_set(tmp_path / "out"), study_cohort(study)
    assert not exported.simulated
    for there, here in zip(exported.members, own.members, strict=True):
        assert (there.person_id, there.label) == (here.person_id, here.label)
        assert (there.sex, there.age) == (here.sex, here.age)
        assert np.array_equal(there.frames, here.frames)


@pytest.mark.parametrize("full_size", [False, True])
def test_no_name_or_contact_reaches_an_export(study, tmp_path, full_size):
    enrol(study, "A+", scans=1, name="Zzyzxqq", contact="zzyzxqq@example.org")
    export_study(study, tmp_path / "out", full_size=full_size)
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert len(files) > 1
    assert not any(b"zyzxqq" in path.name.encode() + path.read_bytes() for path in files)


@pytest.mark.parametrize("full_size", [False, True])
def test_everything_from_a_simulated_study_is_marked(simulated_study, tmp_path, full_size):
    enrol(simulated_study, "A+", scans=1)
    export_study(simulated_study, tmp_path / "out", full_size=full_size)
    assert {read_picture(path).simulated for path in (tmp_path / "out").rglob("*.png")} == {True}


def test_a_study_with_nothing_to_export_writes_nothing(study, tmp_path):
    enrol(study, "", scans=1)
    with pytest.raises(StudyError, match="both a scan and a known blood group"):
        export_study(study, tmp_path / "out")
    assert not (tmp_path / "out").exists()
