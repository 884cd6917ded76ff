"""The output directory of `import`."""

import json

import pytest

import confaudit
from confaudit import ConfauditError
from tests.platforms.conference import save_files


def test_import_files_rejects_output_that_overwrites_input(tmp_path):
    paths = save_files({"reviews.csv": "paper,title,OveMer\n1,T,5\n"}, tmp_path)
    with pytest.raises(ConfauditError, match="would overwrite the input"):
        confaudit.import_files("hotcrp", paths, out=tmp_path)


def test_import_command_reports_new_directory_only_on_first_run(cli, tmp_path):
    paths = save_files({"d.json": json.dumps([{"pid": 1, "status": "submitted"}])}, tmp_path)
    command = ("import", "hotcrp", *paths, "--out", tmp_path / "venu")
    assert ["is a new venue folder" in cli(*command).stdout for _ in range(2)] == [True, False]
