import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import confaudit
from tests.command_reference import PAGE, build_reference

CHECKOUT = Path(__file__).resolve().parents[1]
PAGES = sorted((CHECKOUT / "docs").glob("*.md"))
README = (CHECKOUT / "README.md").read_text(encoding="utf-8")


def extract_examples(page):
    """Blocks marked sh or python run offline, in a directory where the demo has been run."""
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if extract_examples(page)], ids=lambda page: page.name
)
def test_doc_examples_run(page, demo_directory, tmp_path, monkeypatch):
    shutil.copytree(demo_directory, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    namespace = {}
    for language, code in extract_examples(page):
        if language == "python":
            exec(code, namespace)
        else:
            process = subprocess.run(["bash", "-euc", code], capture_output=True, text=True)
            assert process.returncode == 0, code + process.stderr


def test_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == build_reference(), "run python -m tests.command_reference"


def test_public_names_exist_and_are_documented():
    page = (CHECKOUT / "docs/api.md").read_text(encoding="utf-8")
    for name in confaudit.__all__:
        assert getattr(confaudit, name).__doc__, name
        assert f"`{name}" in page, name


def test_readme_lists_every_page_and_links_resolve():
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in README] == []
    for page in [CHECKOUT / "README.md", *PAGES]:
        for target, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
                assert anchor in [re.sub(r"[^\w\- ]", "", h.lower()).replace(" ", "-") for h in headings], (
                    anchor
                )


def test_ci_runs_readme_test_command():
    command = next(line for line in README.splitlines() if "pytest" in line)
    assert command in (CHECKOUT / ".ci/run").read_text().splitlines()


def test_help_loads_no_heavy_library():
    code = (
        "import sys; from confaudit.cli import main; main(['--help'], standalone_mode=False); "
        "print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "pandas", "rich", "jinja2", "openreview"} & set(loaded)
