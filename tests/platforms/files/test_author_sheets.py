"""Name and replace the sheets for SB reviewers."""

import shutil

import confaudit
from confaudit.experiment.storage import read_experiment
from confaudit.platforms.files.author_sheets import get_sheet_filename


def test_export_deletes_only_stale_sheets(hotcrp_directory):
    first_export = confaudit.export("hotcrp", hotcrp_directory)
    user_file = first_export.mail_merge.with_name("my notes.csv")
    user_file.write_text("user data")
    experiment = read_experiment(hotcrp_directory)
    pairs = experiment.assignments
    removed_reviewer = next(r for r in pairs["reviewer"] if experiment.arms[r] == "SB")
    pairs[pairs["reviewer"] != removed_reviewer].to_csv(
        hotcrp_directory / "experiment/assignments.csv", index=False
    )
    second_export = confaudit.export("hotcrp", hotcrp_directory)
    assert {path.name for path in set(first_export.sheets) - set(second_export.sheets)} == {
        get_sheet_filename(removed_reviewer)
    }
    assert set(user_file.parent.iterdir()) == {*second_export.sheets, second_export.mail_merge, user_file}

    shutil.rmtree(hotcrp_directory / "experiment")
    assert confaudit.export("hotcrp", hotcrp_directory).pair_count == 160
    assert list(user_file.parent.iterdir()) == [user_file]


def test_get_sheet_filename_returns_portable_unique_names():
    reviewers = ("a.b", "a_b", "A.B", "../../x", "CON", "李", "x" * 500)
    names = list(map(get_sheet_filename, reviewers))
    assert len({name.lower() for name in names}) == len(names)
    assert all(len(name) < 100 and name.isascii() and "/" not in name and ".." not in name for name in names)
