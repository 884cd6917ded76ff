"""Checks after the draw: each reviewer's access matches their arm, and excludes the other arm's replies."""

import pandas as pd

from confaudit.experiment.storage import Experiment
from confaudit.experiment.verification import Check
from confaudit.platforms.openreview.blinding.access import AccessResolver, Audience
from confaudit.platforms.openreview.blinding.checks import HIDDEN_AUTHORS, UNREADABLE_GROUP, CheckBuilder
from confaudit.platforms.openreview.edges import build_reviewer_query, iterate_rows
from confaudit.platforms.openreview.live_venue import OWN_PAPERS_ADVICE, LiveVenue
from confaudit.platforms.openreview.notes import Reply, Submission

_AUTHORED_PAPER = f"OpenReview hides the reviewers of a chair's own paper. {OWN_PAPERS_ADVICE}."
_UNREADABLE_PANEL = "The people behind a paper's anonymous ids cannot be read."


class ArmChecker:
    """Maps the drawn arms to the live venue's reviewers. A reviewer who is not definitely SB stays blind."""

    def __init__(self, venue: LiveVenue, experiment: Experiment) -> None:
        self.venue, self.experiment = venue, experiment
        arms, plan = experiment.get_validated_arms(), experiment.plan
        self.access = AccessResolver(venue, [*arms.index, *experiment.assignments["reviewer"].unique()])
        sb_mask, db_mask = self.access.get_mask(plan.single_blind), self.access.get_mask(plan.double_blind)
        for latecomer in experiment.latecomers:
            # A reviewer who is added again under another alias keeps their first arm.
            bit = self.access.get_mask([latecomer.reviewer]) & ~(sb_mask | db_mask)
            sb_mask, db_mask = (sb_mask | bit, db_mask) if latecomer.arm == "SB" else (sb_mask, db_mask | bit)
        self._sb_mask = sb_mask & ~db_mask
        self._one_arm_mask = sb_mask ^ db_mask
        """Excludes a reviewer who was drawn into both arms under two profiles that were later merged."""
        authored_ids = {paper.id for paper in venue.authored_papers}
        self._authored_papers = [paper for paper in venue.active_papers if paper.id in authored_ids]
        self.papers = [paper for paper in venue.active_papers if paper.id not in authored_ids]

    def _start_check(self, name: str, success_message: str, advice: str) -> CheckBuilder:
        check = CheckBuilder(name, success_message, advice)
        if self._authored_papers:
            check.add_unknown(_AUTHORED_PAPER, self._authored_papers)
        return check

    def check_blinding(self, *, after_reveal: bool = False) -> list[Check]:
        access = self.access
        advice = "confaudit did not set this, so correct it in the venue's submission settings."
        leaks = self._start_check(
            "leaks",
            "No reviewer but a paper's SB reviewers can learn its authors.",
            advice if after_reveal else "`confaudit reveal` withdraws what it granted, and lists the rest.",
        )
        reveals = self._start_check(
            "reveals",
            "Every SB reviewer can see the authors of their papers.",
            advice if after_reveal else "Run `confaudit reveal --apply`.",
        )
        roles = self._start_check(
            "other_roles", "No DB reviewer is also a program chair.", "Replace that reviewer."
        )
        arms = self._start_check(
            "arms",
            "Every assigned reviewer has one arm.",
            "They stay blind. Draw arms for newcomers with `confaudit randomize --add`.",
        )
        for paper in self.papers:
            panel = access.resolve_panel(paper)
            sb_mask = panel.definite & self._sb_mask
            leaks.require_anonymity(access, paper, sb_mask, "Reviewers who should be blind")
            if not panel.is_exact:
                for check in (reveals, roles, arms):
                    check.add_unknown(_UNREADABLE_PANEL, [paper])
            if paper.authors is None:
                reveals.add_unknown(HIDDEN_AUTHORS, [paper])
            still_blind = Audience(sb_mask, sb_mask) - access.resolve_author_fields(paper)
            reveals.require_empty(still_blind, "SB reviewers cannot see the authors of their papers.", paper)
            if panel.definite & access.chair_mask & ~sb_mask:
                roles.add_failure("A DB reviewer is also a program chair, and so sees the authors.", [paper])
            if access.resolve_panel(paper, [self.venue.naming.panel_name]).definite & ~self._one_arm_mask:
                message = "An assigned reviewer has no arm, or one under each of two merged profiles."
                arms.add_failure(message, [paper])
        if not any(access.resolve_panel(paper).possible for paper in self.papers):
            reveals.add_unknown("No reviewer is assigned yet.")
        return [check.build_result() for check in (leaks, reveals, roles, arms)]

    def check_replies(self) -> Check:
        advice = "Restrict their readers until the freeze."
        check = self._start_check("replies", "No review or comment can be read across arms.", advice)
        for paper in self.papers:
            mask = ~self.access.get_exempt_mask(paper) if paper.replies else 0
            for reply in paper.replies:
                self._check_reply(check, paper, reply, self.access.resolve_note(reply).apply_mask(mask))
        return check.build_result()

    def _check_reply(self, check: CheckBuilder, paper: Submission, reply: Reply, readers: Audience) -> None:
        sb_readers, db_readers = readers.apply_mask(self._sb_mask), readers.apply_mask(~self._sb_mask)
        signer = self.access.resolve_readers([reply.signature])
        is_by_reviewer = reply.kind == "review" or signer.definite & self.access.resolve_panel(paper).definite
        if is_by_reviewer and signer.definite.bit_count() == 1:
            other_arm = db_readers if signer.definite & self._sb_mask else sb_readers
            kind = "review" if reply.kind == "review" else "comment"
            check.require_empty(other_arm, f"A reviewer can read a {kind} from the other arm.", paper)
        elif sb_readers.definite and db_readers.definite:
            message = "Both arms can read a reply, through which one may learn of the other."
            check.add_failure(message, [paper])
        elif (sb_readers.possible and db_readers.possible) or (readers.possible and not signer.is_exact):
            check.add_unknown(UNREADABLE_GROUP, [paper])

    def check_assignment(self) -> Check:
        venue, panel_name = self.venue, self.venue.naming.panel_name
        expected_panels = self._group_by_paper(self.experiment.assignments)
        has_replacements = expected_panels != self._group_by_paper(self.experiment.planned_pairs)
        edges = build_reviewer_query(venue, "Assignment").fetch_table()
        venue.profiles.load_profiles(edges["tail"].cat.categories)
        edge_panels = self._group_by_paper(edges.rename(columns={"head": "paper", "tail": "reviewer"}))
        suffix = ", apart from the replacements that the chairs recorded" if has_replacements else ""
        advice = "Deploy the pushed assignment, or record each replacement in experiment/assignments.csv."
        check = self._start_check("assignment", f"Every paper has the reviewers of the plan{suffix}.", advice)
        for paper in self.papers:
            members = set(map(venue.profiles.get_id, venue.resolve_panel(paper, panel_name)))
            tails = edge_panels.get(paper.id, set())
            if not self.access.resolve_panel(paper, [panel_name]).is_exact:
                check.add_unknown(_UNREADABLE_PANEL, [paper])
            elif members != expected_panels.get(paper.paper_id, set()):
                check.add_failure("A paper's reviewers are not those of the plan.", [paper])
            elif not tails <= members or (len(venue.naming.committee_ids) == 1 and members != tails):
                check.add_failure("A paper's group of reviewers and its assignment edges disagree.", [paper])
        return check.build_result()

    def _group_by_paper(self, pairs: pd.DataFrame) -> dict[str, set[str]]:
        panels: dict[str, set[str]] = {}
        for paper, reviewer in iterate_rows(pairs, "paper", "reviewer"):
            panels.setdefault(paper, set()).add(self.venue.profiles.get_id(reviewer))
        return panels

    def find_single_blind_ids(self, paper: Submission) -> set[str]:
        """Return the anonymous ids on `paper` that resolve to exactly one SB reviewer, planned or not."""
        venue = self.venue
        return {
            member
            for name in venue.naming.panel_names
            for member in venue.get_paper_members(paper, name)
            if (audience := self.access.resolve_readers([member])).is_exact
            if audience.definite & self._sb_mask and len(venue.resolve_aliases(member)) == 1
        }

    def find_mixed_papers(self) -> list[Submission]:
        """Return the papers with reviewers in both arms."""
        panels = ((paper, self.access.resolve_panel(paper).possible) for paper in self.venue.active_papers)
        return [paper for paper, mask in panels if mask & self._sb_mask and mask & ~self._sb_mask]
