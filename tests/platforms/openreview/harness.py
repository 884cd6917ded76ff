"""A stand-in server and a local venue directory, with methods that run confaudit's commands on them."""

import dataclasses
import subprocess
import sys

import numpy as np
import openreview
import pandas as pd

import confaudit
from confaudit.atomic import write_file
from confaudit.experiment.designs.draw import Draw
from confaudit.experiment.randomization import plan_experiment
from confaudit.experiment.storage import write_experiment
from confaudit.platforms.openreview.client.login import Login
from tests.openreview.standin.api import PASSWORD
from tests.openreview.standin.conference import Conference
from tests.openreview.standin.seeded import CHAIR_EMAIL, FAMOUS_INSTITUTION, VENUE_ID
from tests.openreview.standin.server import StandInServer

CONFIG_TOML = f"""accept_score = 6

[properties.famous]
column = "institution"
author = "any"
one_of = ["{FAMOUS_INSTITUTION}"]
"""
_EXPERIMENT_CACHE = {}


def collect_rows(frame, *columns):
    return set(frame[list(columns)].itertuples(index=False, name=None))


class OpenReviewHarness:
    """Serves `site`, or a `Conference` built from `paper_count` and `options` and advanced to `stage`."""

    def __init__(
        self, venue_directory, paper_count=12, *, stage="bidding", site=None, venue_id=VENUE_ID, **options
    ):
        self.conference = None if site else Conference(paper_count, **options).advance_to_stage(stage)
        self.venue_directory, self.venue_id = venue_directory, venue_id
        self.site = site or self.conference.site
        self._cache_key = paper_count, stage, *sorted(options.items())
        self.server = StandInServer(self.site)
        self.login = Login(CHAIR_EMAIL, PASSWORD, baseurl=self.server.url, first_pause=0.002)
        self.environment = {
            "OPENREVIEW_API_BASEURL_V2": self.server.url,
            "OPENREVIEW_USERNAME": CHAIR_EMAIL,
            "OPENREVIEW_PASSWORD": PASSWORD,
        }

    def __enter__(self):
        self.server.__enter__()
        return self

    def __exit__(self, *exc_info):
        self.server.__exit__(*exc_info)

    def update_login(self, **changes):
        self.login = dataclasses.replace(self.login, **changes)
        return self

    def run_pull(self, **options):
        return confaudit.pull(self.venue_id, self.venue_directory, login=self.login, **options)

    def run_push(self, **options):
        return confaudit.push(self.venue_directory, login=self.login, **options)

    def run_reveal(self, **options):
        return confaudit.reveal(self.venue_directory, login=self.login, **options)

    def run_verify(self):
        return confaudit.verify(self.venue_directory, login=self.login)

    def run_freeze(self, **options):
        return confaudit.freeze(self.venue_directory, login=self.login, **options)

    def find_unpassed_checks(self):
        """Run `verify`, and return `{name: (status, *papers)}` for each failed or unknown check."""
        checks = self.run_verify().checks.values()
        return {check.name: (check.status, *check.papers) for check in checks if check.status != "passed"}

    def kill_command_at_route(self, route, *arguments, **fault_options):
        """Run confaudit with `arguments` in a subprocess, and kill it during a request to `route`."""
        fault = self.server.inject_fault("hang", route, **fault_options)
        command = [sys.executable, "-m", "confaudit", *map(str, arguments), "--baseurl", self.server.url]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
            try:
                assert fault.triggered.wait(60), f"no request to {route} within 60 seconds"
            finally:
                process.kill()

    def create_client(self, username):
        """Return an openreview-py client that is logged in to the stand-in as `username`."""
        return openreview.api.OpenReviewClient(self.server.url, username=username, password=PASSWORD)

    def read_files(self):
        return {path: path.read_bytes() for path in self.venue_directory.rglob("*") if path.is_file()}

    def read_venue(self):
        return confaudit.read_venue(self.venue_directory)

    def write_config(self, text):
        (self.venue_directory / "confaudit.toml").write_text(text)

    def prepare_experiment(self):
        """Write the pulled tables and a plan. They are cached, so the site must be unmodified."""
        directory = self.venue_directory
        if self._cache_key not in _EXPERIMENT_CACHE:
            self._pull_and_plan_experiment()
            files = {path.relative_to(directory): data for path, data in self.read_files().items()}
            _EXPERIMENT_CACHE[self._cache_key] = self.server.url, self.experiment, files
        cached_url, self.experiment, files = _EXPERIMENT_CACHE[self._cache_key]
        for name, data in files.items():
            write_file(
                directory / name, data.replace(cached_url.encode(), self.server.url.encode()), private=True
            )
        return self

    def _pull_and_plan_experiment(self):
        """Assign two reviewers of each arm to every paper directly, which is faster than `randomize`."""
        self.run_pull()
        self.write_config(CONFIG_TOML)
        venue, pairs = self.read_venue(), []
        reviewers = pd.Index(venue.reviewers["reviewer"])
        single_blind_mask = np.arange(len(reviewers)) % 2 == 0
        for index, paper in enumerate(venue.paper_ids):
            conflicted = set(venue.conflicts["reviewer"][venue.conflicts["paper"] == paper])
            for arm_reviewers in (reviewers[single_blind_mask], reviewers[~single_blind_mask]):
                candidates = np.roll(arm_reviewers, 2 * index).tolist()
                pairs += [(paper, reviewer) for reviewer in candidates if reviewer not in conflicted][:2]
        draw = Draw(reviewers, single_blind_mask, pd.DataFrame(pairs, columns=["paper", "reviewer"]))
        self.experiment = plan_experiment(
            venue, draw, design="random", outcome="votes", alpha=0.05, bidding="blind", seed=1
        )
        write_experiment(self.venue_directory, self.experiment, {})

    def deploy_experiment(self, *, reschedule_workflow=True):
        self.prepare_experiment().run_push(apply=True)
        self.conference.advance_to_stage("deployed")
        if reschedule_workflow:
            self.conference.reschedule_workflow()
        return self

    def deploy_and_reveal(self):
        self.deploy_experiment().run_reveal(apply=True)
        return self

    def get_reviewer(self, number, *, arm=None):
        """Return the first reviewer assigned to paper `number`, or the first in `arm` if it is given."""
        reviewers = self.conference.anonymous_ids[number]
        return next(reviewer for reviewer in reviewers if not arm or self.experiment.arms[reviewer] == arm)

    def get_anonymous_id(self, number, *, arm):
        return self.conference.anonymous_ids[number][self.get_reviewer(number, arm=arm)]

    def get_edge_pair(self, edge):
        """Return the `(paper, reviewer)` of `edge`, as confaudit's tables identify them."""
        return str(self.site.notes[edge["head"]]["number"]), edge["tail"]

    def get_proposed_pairs(self):
        return [self.get_edge_pair(edge) for edge in self.conference.get_proposed_edges()]

    def collect_edge_rows(self, name, *fields):
        """Return `(paper, reviewer, *values of fields)` for each reviewer edge named `name`."""
        edges = self.conference.get_reviewer_edges(name)
        return {(*self.get_edge_pair(edge), *(edge[field] for field in fields)) for edge in edges}

    def collect_review_rows(self, *fields):
        """Return `(paper, reviewer, *values of fields)` for each of the site's reviews."""
        return {
            (str(number), reviewer, *(review["content"][field]["value"] for field in fields))
            for number, reviewers in self.conference.anonymous_ids.items()
            for reviewer, review in zip(reviewers, self.conference.get_reviews(number), strict=True)
        }

    def find_unblinded_pairs(self):
        """Return each `(paper number, reviewer)` where the stand-in lets a non-author read the authors."""
        conference = self.conference
        return {
            (number, reviewer)
            for number in conference.papers
            for reviewer in conference.reviewers
            if reviewer not in conference.author_ids[number]
            and conference.has_author_access(reviewer, number)
        }

    def get_single_blind_pairs(self):
        return {
            (number, reviewer)
            for number, reviewers in self.conference.anonymous_ids.items()
            for reviewer in reviewers
            if self.experiment.arms.get(reviewer) == "SB"
        }
