"""Validate the ids in an upload file."""

import pytest

import confaudit
from tests.platforms.conference import save_files


@pytest.mark.parametrize(
    ("platform", "pairs", "message"),
    [
        ("hotcrp", "all,a@x.org", "requires numeric paper ids, but the assignment has 'all'"),
        ("cmt", "1,r1", "'r1' has no valid email address"),
        ("hotcrp", "1,=cmd@x.org", "has no valid email address"),
        ("easychair", "1,a@x.org", "requires numeric reviewer ids"),
        ("matcher", "", "no assignment to export"),
    ],
)
def test_export_rejects_ids_invalid_for_platform(platform, pairs, message, tmp_path):
    save_files({"assignments.csv": f"paper,reviewer\n{pairs}"}, tmp_path)
    with pytest.raises(confaudit.ConfauditError, match=message):
        confaudit.export(platform, tmp_path)
