"""Time the OpenReview commands against a stand-in on loopback: `python -m tests.benchmarks.openreview`.

The stand-in and each command run in processes of their own, so a peak of memory is that command's alone.
"""

import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).resolve().parents[2]
if __name__ == "__main__":
    # In a script, sys.path[0] is this directory, where this file would shadow the `openreview` package.
    sys.path[0] = str(REPOSITORY_ROOT)

import click  # noqa: E402
import requests  # noqa: E402

from tests.benchmarks.measurement import print_target  # noqa: E402
from tests.openreview.standin.api import PASSWORD  # noqa: E402
from tests.openreview.standin.seeded import CHAIR_EMAIL, VENUE_ID  # noqa: E402
from tests.platforms.openreview.harness import CONFIG_TOML  # noqa: E402

MAX_REQUESTS, MAX_MEGABYTES, MAX_TIME_RATIO = 60, 2000, 1.5

# Fetch the same pages as `pull` with openreview-py alone, without processing them or writing files.
_BASELINE_SCRIPT = """
import sys, openreview
url, venue, affinities = sys.argv[1:]
client = openreview.api.OpenReviewClient(url)
client.get_group(venue)
notes = client.get_all_notes(invitation=f"{venue}/-/Submission", details="directReplies", domain=venue)
groups = client.get_all_groups(prefix=f"{venue}/", domain=venue)
for owner in venue, f"{venue}/Reviewers":
    for expired in True, None:
        client.get_all_invitations(prefix=f"{owner}/-/", expired=expired, type="all", domain=venue)
names = "Assignment", "Bid", "Conflict", "Custom_Max_Papers", *(["Affinity_Score"] if int(affinities) else [])
edges = []
for invitation in f"{venue}/Area_Chairs/-/Assignment", *(f"{venue}/Reviewers/-/{name}" for name in names):
    select = "tail,label" if invitation.endswith("Bid") else "tail,weight"
    client.get_edges_count(invitation=invitation, domain=venue)
    edges.append(client.get_grouped_edges(invitation=invitation, select=select, domain=venue))
members = {member for group in groups for member in group.members if "/" not in member}
profile_ids = sorted(member for member in members if member.startswith("~"))
profiles = client.search_profiles(ids=[alias for alias in profile_ids if alias.endswith("1")])
resolved_ids = {name["username"] for profile in profiles for name in profile.content["names"]}
profiles += client.search_profiles(ids=[alias for alias in profile_ids if alias not in resolved_ids])
profiles_by_email = client.search_profiles(confirmedEmails=sorted(alias for alias in members if "@" in alias))
"""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    """Wall-clock time from start to exit, including the stand-in's processing time."""
    cpu_seconds: float
    """User and system time of the command's process only."""
    megabytes: float
    """The peak resident memory."""
    request_count: int
    profile_count: int
    """The number of distinct profiles that the command read."""


@dataclass(frozen=True)
class _BenchmarkSession:
    url: str
    venue_directory: Path

    def send_control_request(self, name: str) -> dict[str, int]:
        response = requests.post(f"{self.url}/standin/{name}", timeout=600)
        response.raise_for_status()
        return response.json()

    def run_python(self, *arguments: object) -> Measurement:
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("OPENREVIEW_")
        }
        environment |= {"OPENREVIEW_USERNAME": CHAIR_EMAIL, "OPENREVIEW_PASSWORD": PASSWORD}
        environment |= {
            "OPENREVIEW_API_BASEURL_V2": self.url,
            "CONFAUDIT_CACHE": str(self.venue_directory.parent / "cache"),
        }
        self.send_control_request("statistics")
        start_time = time.perf_counter()
        with tempfile.TemporaryFile("w+") as output:
            command = [sys.executable, *map(str, arguments)]
            process = subprocess.Popen(
                command, env=environment, stdout=output, stderr=output, cwd=REPOSITORY_ROOT
            )
            _, wait_status, resource_usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start_time
            if wait_status:
                output.seek(0)
                raise click.ClickException(f"{command[1:4]} failed:\n{output.read()}")
        megabytes = resource_usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        return Measurement(
            seconds,
            resource_usage.ru_utime + resource_usage.ru_stime,
            megabytes,
            **self.send_control_request("statistics"),
        )

    def run_confaudit(self, *arguments: object) -> Measurement:
        return self.run_python("-m", "confaudit", *arguments)

    def run_pull(self, *options: str) -> Measurement:
        return self.run_confaudit(
            "pull", VENUE_ID, "--out", self.venue_directory, "--baseurl", self.url, *options
        )


@contextmanager
def _start_session(paper_count: int, stage: str, affinities: int) -> Iterator[_BenchmarkSession]:
    options = "--papers", str(paper_count), "--stage", stage, "--affinities", str(affinities)
    command = [sys.executable, "-m", "tests.openreview.standin", *options]
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        subprocess.Popen(command, stdout=subprocess.PIPE, cwd=REPOSITORY_ROOT) as server,
    ):
        try:
            url = re.match(r"http://127\.0\.0\.1:\d+", server.stdout.readline().decode())[0]
            yield _BenchmarkSession(url, Path(temporary_directory) / "venue")
        finally:
            server.kill()


def measure_commands(paper_count: int, *, affinities: int = 40) -> dict[str, Measurement]:
    """Run an experiment on `paper_count` papers, and measure each command that sends API requests."""
    with _start_session(paper_count, "bidding", affinities) as session:
        venue_directory = session.venue_directory
        measurements = {"pull": session.run_pull()}
        (venue_directory / "confaudit.toml").write_text(CONFIG_TOML)
        session.run_confaudit("assign", venue_directory, "--reviews-per-paper", 4, "--max-papers", 7)
        session.run_confaudit("randomize", venue_directory, "--seed", 1)
        measurements["push"] = session.run_confaudit("push", venue_directory, "--apply")
        session.send_control_request("deployed")
        measurements["reveal"] = session.run_confaudit("reveal", venue_directory, "--apply")
        session.send_control_request("reviewed")
        measurements["verify"] = session.run_confaudit("verify", venue_directory)
        measurements["freeze"] = session.run_confaudit("freeze", venue_directory)
        session.send_control_request("decided")
        measurements["pull again"] = session.run_pull()
    return measurements


def measure_pull_and_baseline(paper_count: int = 20_000, *, affinities: int = 0) -> dict[str, Measurement]:
    """Measure `pull` on a venue with decisions, and `_BASELINE_SCRIPT` on the same venue."""
    with _start_session(paper_count, "decided", affinities) as session:
        baseline = session.run_python("-c", _BASELINE_SCRIPT, session.url, VENUE_ID, int(affinities > 0))
        options = [] if affinities else ["--no-affinities"]
        return {"bare client": baseline, "pull": session.run_pull(*options)}


def print_pull_targets(pull: Measurement, baseline: Measurement) -> bool:
    """Print each target of `pull`, and return whether all are met."""
    max_requests = MAX_REQUESTS + math.ceil(pull.profile_count / 1000)
    results = [
        print_target("pull over the bare client", pull.seconds / baseline.seconds, at_most=MAX_TIME_RATIO),
        print_target("pull's memory", pull.megabytes, at_most=MAX_MEGABYTES, unit=" MB"),
        print_target("pull's requests", pull.request_count, at_most=max_requests, unit=""),
    ]
    return all(results)


def _print_measurements(measurements: dict[str, Measurement]) -> None:
    click.echo(f"{'':<12} {'seconds':>8} {'own CPU':>8} {'peak MB':>8} {'requests':>9} {'profiles':>9}")
    for name, measurement in measurements.items():
        click.echo(
            f"{name:<12} {measurement.seconds:8.1f} {measurement.cpu_seconds:8.1f} "
            f"{measurement.megabytes:8.0f} {measurement.request_count:9,} {measurement.profile_count:9,}"
        )


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--papers", default=20_000, help="For the comparison with the bare client; 0 skips it.")
@click.option("--affinities", default=0, help="For each paper, in that comparison.")
@click.option("--commands", default=10_000, help="Papers for timing every command; 0 skips it.")
def main(papers: int, affinities: int, commands: int) -> None:
    all_targets_met = True
    if papers:
        click.echo(f"A finished venue of {papers:,} submissions")
        _print_measurements(measurements := measure_pull_and_baseline(papers, affinities=affinities))
        all_targets_met = print_pull_targets(measurements["pull"], measurements["bare client"])
    if commands:
        click.echo(f"An experiment on {commands:,} submissions")
        _print_measurements(measure_commands(commands))
    raise SystemExit(not all_targets_met)


if __name__ == "__main__":
    main()
