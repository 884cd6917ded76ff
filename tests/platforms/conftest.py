import shutil
from functools import cache

import pytest

import confaudit
from tests.platforms.conference import CONFIG_FILES, build_exports, build_venue_files, save_files


@pytest.fixture
def importer(tmp_path):
    """A function that writes `files` to `tmp_path` and imports them."""

    def write_and_import(platform, files, **options):
        return confaudit.import_files(platform, save_files(files, tmp_path), **options)

    return write_and_import


@pytest.fixture(scope="session")
def randomized_directory_factory(tmp_path_factory):
    """A function that returns a platform's venue directory after `randomize`. Copy it before changing it."""

    @cache
    def build_directory(platform):
        work_directory = tmp_path_factory.mktemp(platform)
        directory = work_directory / "venue"
        confaudit.import_files(
            platform, save_files(build_exports(platform, is_final=False), work_directory), directory
        )
        save_files(CONFIG_FILES, directory)
        if platform == "matcher":  # Its files contain no authors.
            venue_files = build_venue_files(platform)
            save_files({name: venue_files[name] for name in ("papers.csv", "authors.csv")}, directory)
        confaudit.assign(directory, reviews_per_paper=4, max_papers=10)
        confaudit.randomize(directory, seed=1)
        return directory

    return build_directory


@pytest.fixture
def hotcrp_directory(randomized_directory_factory, tmp_path):
    return shutil.copytree(randomized_directory_factory("hotcrp"), tmp_path / "venue")
