"""An interrupted write leaves either all old files or all new files."""

import itertools
import os
import signal
import subprocess
import sys

import pytest

from confaudit.atomic import complete_pending_write, write_file, write_files

OLD_FILES = {"papers.csv": "old papers", "reviews.csv": "old reviews"}

# Sends itself SIGKILL at the file system call whose number is argv[2], so that no cleanup handler runs.
WRITER_SCRIPT = """
import os, signal, sys
from pathlib import Path
from confaudit import atomic

directory, remaining_calls = Path(sys.argv[1]), [int(sys.argv[2])]

def count_call(frame, event, call):
    if event == "c_call" and call.__name__ in ("write", "mkdir", "rename", "replace", "rmdir", "unlink"):
        remaining_calls[0] -= 1
        if not remaining_calls[0]:
            os.kill(os.getpid(), signal.SIGKILL)

sys.setprofile(count_call)
{statement}
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.parametrize(
    ("statement", "new_files"),
    [
        ("atomic.write_file(directory / 'papers.csv', 'new')", OLD_FILES | {"papers.csv": "new"}),
        (
            "atomic.write_files(directory, {'papers.csv': 'new', 'reviews.csv': 'new'})",
            dict.fromkeys(OLD_FILES, "new"),
        ),
    ],
)
def test_write_leaves_all_old_or_all_new_files_when_killed(statement, new_files, tmp_path):
    states_after_kill = []
    for step in itertools.count(1):
        directory = tmp_path / str(step)
        directory.mkdir()
        for name, content in OLD_FILES.items():
            (directory / name).write_text(content)
        exit_code = subprocess.run(
            [sys.executable, "-c", WRITER_SCRIPT.format(statement=statement), directory, str(step)]
        ).returncode
        assert all((directory / name).read_text() in (OLD_FILES[name], new_files[name]) for name in OLD_FILES)
        complete_pending_write(directory)
        actual_files = {name: (directory / name).read_text() for name in OLD_FILES}
        assert actual_files in (OLD_FILES, new_files)
        if exit_code == 0:
            break
        assert exit_code == -signal.SIGKILL
        states_after_kill.append(actual_files)
    assert actual_files == new_files
    assert OLD_FILES in states_after_kill and new_files in states_after_kill


@pytest.mark.parametrize(
    "write_papers",
    [
        pytest.param(lambda directory: write_file(directory / "papers.csv", "new"), id="write_file"),
        pytest.param(lambda directory: write_files(directory, {"papers.csv": "new"}), id="write_files"),
    ],
)
def test_write_syncs_data_before_rename(write_papers, tmp_path, monkeypatch):
    states_at_sync = []

    def record_state(descriptor):
        complete_pending_write(tmp_path)  # Would create papers.csv if the write were already committed.
        states_at_sync.append((os.fstat(descriptor).st_size, (tmp_path / "papers.csv").exists()))

    monkeypatch.setattr(os, "fsync", record_state)
    write_papers(tmp_path)
    assert states_at_sync == [(len("new"), False)]
    assert (tmp_path / "papers.csv").read_text() == "new"
