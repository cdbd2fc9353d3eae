import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tinygrad_edu.support.files import write_file

NOBODY = 65534


def test_a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode_and_links(tmp_path):
    file, link, before = tmp_path / "new" / "a.txt", tmp_path / "link", os.umask(0o022)
    try:
        assert write_file(file, b"one").stat().st_mode & 0o777 == 0o644
        file.chmod(0o664)
        link.symlink_to(file)
        write_file(link, b"two")
    finally:
        os.umask(before)
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"two", 0o664)


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_behind(tmp_path):
    file = write_file(tmp_path / "a.txt", b"old")
    full_disk = (
        "import resource, sys; from tinygrad_edu.support.files import write_file\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))\n"
        "write_file(sys.argv[1], bytes(100))"
    )
    result = subprocess.run([sys.executable, "-c", full_disk, file], capture_output=True, text=True)
    assert "OSError: Could not write" in result.stderr
    assert file.read_bytes() == b"old" and list(tmp_path.iterdir()) == [file]


def test_the_draft_is_made_beside_the_file(tmp_path, monkeypatch):
    """On Windows a file keeps the rights of the folder that it was made in."""
    replace, folders = Path.replace, []
    monkeypatch.setattr(Path, "replace", lambda a, b: folders.append(a.parent) or replace(a, b))
    write_file(tmp_path / "a.txt", b"one")
    assert folders == [tmp_path.resolve()]


@contextlib.contextmanager
def as_an_ordinary_user():
    """Root may write any file, so for root there are no read-only ones."""
    with contextlib.ExitStack() as afterwards:
        if os.geteuid() == 0:
            os.seteuid(NOBODY)
            afterwards.callback(os.seteuid, 0)
        yield


def test_a_read_only_file_is_not_replaced():
    with as_an_ordinary_user(), tempfile.TemporaryDirectory() as folder:
        file = write_file(Path(folder, "a.txt"), b"one")
        write_file(file, b"two")  # so the folder allows it
        file.chmod(0o444)
        with pytest.raises(PermissionError, match=r"a\.txt: Permission denied"):
            write_file(file, b"three")
        assert file.read_bytes() == b"two"
        assert list(Path(folder).iterdir()) == [file]


def test_the_whole_draft_is_on_the_disk_before_it_takes_the_name(tmp_path, monkeypatch):
    file, seen = write_file(tmp_path / "a.txt", b"old"), []

    def look(_):
        seen.append(sorted(path.read_bytes() for path in tmp_path.iterdir()))

    monkeypatch.setattr(os, "fsync", look)
    write_file(file, b"new")
    assert seen == [[b"new", b"old"]]
