"""The package as users install it, run from outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
OFFLINE = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir")


def run_command(*command, cwd, **environment):
    process = subprocess.run(
        [str(part) for part in command], cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


def build_wheel(source):
    run_command(sys.executable, "-m", "pip", "wheel", *OFFLINE, ".", cwd=source)
    return next(source.glob("*.whl"))


def create_git_url(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        run_command("git", *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [build_wheel, create_git_url])
def test_demo_and_audit_work_once_installed(package, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("confaudit", "templates"):
        shutil.copytree(CHECKOUT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(CHECKOUT / name, source)
    run_command(
        sys.executable, "-m", "pip", "install", *OFFLINE, "--target", site, package(source), cwd=tmp_path
    )

    def list_files(directory):
        return {path.relative_to(directory) for path in directory.rglob("*.*") if path.suffix != ".pyc"}

    templates = {"templates" / path for path in list_files(CHECKOUT / "templates")}
    assert list_files(site / "confaudit") == list_files(CHECKOUT / "confaudit") | templates

    def run_installed(*arguments):
        return run_command(sys.executable, *arguments, cwd=tmp_path, PYTHONPATH=str(site))

    assert str(site) in run_installed("-c", "import confaudit.templates as t; print(t.__file__)")
    run_installed(site / "bin/confaudit", "demo")
    assert "<svg" in (tmp_path / "confaudit-demo/report.html").read_text(encoding="utf-8")
    stdout = run_installed(site / "bin/confaudit", "audit", "confaudit-demo/venue", "--json", "-")
    verdicts = {(f["analysis"], f["subject"]): f["verdict"] for f in json.loads(stdout)["findings"]}
    assert verdicts["all_reviews", "famous"] == "bias"
    assert verdicts["all_reviews", "female_first_author"] == "inconclusive"
    assert verdicts["ac_bias", "famous"] in ("explainable", "inconclusive")
