"""Detect the format of an exported file."""

import pandas as pd
import pytest

import confaudit
from confaudit import ConfauditError
from tests.platforms.conference import PLATFORM_NAMES, build_exports, save_files
from tests.spreadsheet.file_variants import VARIANTS, VARIANTS_WITH_HEADER

FILE_VARIANTS = (
    "semicolons and decimal commas",
    "UTF-16",
    "Windows-1252",
    "title rows",
    "empty rows",
    "stray spaces",
    "an empty last column",
    "xlsx with a title and notes",
    "capital headers",
)


@pytest.fixture(scope="module")
def reference_venues(tmp_path_factory):
    venues = {}
    for platform in PLATFORM_NAMES:
        paths = save_files(build_exports(platform, is_final=True), tmp_path_factory.mktemp(platform))
        venues[platform] = confaudit.import_files(platform, paths).venue
    return venues


@pytest.mark.parametrize("variant", FILE_VARIANTS)
@pytest.mark.parametrize("platform", ["hotcrp", "easychair", "matcher"])
def test_import_returns_same_venue_for_file_variant(platform, variant, reference_venues, tmp_path):
    files = {}
    for name, rows in build_exports(platform, is_final=True).items():
        has_header = platform != "matcher" and name != "conflict.csv"
        if isinstance(rows, str) or not (has_header or variant in VARIANTS):
            files[name] = rows
        else:
            # Escape the title that a workbook would parse as a formula.
            cells = [[str(cell).replace("=1", "'=1") for cell in row] for row in rows]
            suffix, data = VARIANTS_WITH_HEADER[variant](cells)
            files[name.removesuffix(".csv") + suffix] = data
    venue = confaudit.import_files(platform, save_files(files, tmp_path)[::-1]).venue
    assert venue.table_names == reference_venues[platform].table_names
    for name in venue.table_names:
        pd.testing.assert_frame_equal(getattr(venue, name), getattr(reference_venues[platform], name))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"f.csv": ""}, "f.csv is empty"),
        ({"f.csv": "paper,title\n"}, "has no rows"),
        ({"f.csv": "a,b\n1,2\n"}, "no supported HotCRP export format: row 1 has 'a', 'b'"),
        ({"f.json": "[{"}, "not valid JSON"),
    ],
)
def test_import_rejects_empty_or_unrecognized_file(files, message, importer):
    with pytest.raises(ConfauditError, match=message):
        importer("hotcrp", files)
