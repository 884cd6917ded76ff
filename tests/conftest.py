import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import confaudit
from confaudit.cli import main

# The tests already run one process to a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The directory of real venues, which may not be redistributed and so lives beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the real venues are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def cli():
    """Run a command in this process. An unhandled exception fails the test."""

    def invoke_command(*arguments, **options):
        return CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False, **options)

    return invoke_command


@pytest.fixture(scope="session")
def demo_directory(tmp_path_factory):
    """What `confaudit demo` writes. Copy it before changing it."""
    directory = tmp_path_factory.mktemp("demo")
    confaudit.demo(directory)
    return directory
