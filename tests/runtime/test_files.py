import errno

import pytest

from nmt_runtime.files import atomic_file, atomic_folder


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path):
    path = tmp_path / "letter.txt"
    path.write_text("old")
    with pytest.raises(OSError, match=r"letter\.txt'$"), atomic_file(path) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"letter.txt": "old"}


def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path):
    path, link = tmp_path / "private.txt", tmp_path / "link"
    path.touch(mode=0o600)
    link.symlink_to(path)
    with atomic_file(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_an_interrupted_folder_leaves_the_old_one(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "old").touch()
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "model", force=True) as staging:
        (staging / "new").touch()
        raise KeyboardInterrupt
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["model", "old"]
