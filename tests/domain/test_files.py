import pytest

from hemalux_domain.errors import Cancelled, InputError
from hemalux_domain.files import new_folder


def write_and_cancel(path):
    with new_folder(path) as draft:
        (draft / "half").touch()
        raise Cancelled


@pytest.mark.parametrize("exists", [True, False])
def test_an_interrupted_folder_leaves_nothing(tmp_path, exists):
    with pytest.raises(Cancelled):
        write_and_cancel(tmp_path if exists else tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_a_folder_with_content_is_never_written_into(tmp_path):
    (tmp_path / "mine").touch()
    with pytest.raises(InputError, match="not empty"):
        write_and_cancel(tmp_path)
