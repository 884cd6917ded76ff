"""The actions of chairs, reviewers and scheduled steps on a seeded venue, from bidding to decisions."""

from tests.openreview.standin.api import ApiError
from tests.openreview.standin.invitations import build_comment_stage, build_content
from tests.openreview.standin.seeded import CHAIRS_GROUP, VENUE_ID, SeededVenue, format_paper_group
from tests.openreview.standin.site import DAY_MS, HOUR_MS, is_readable, redact_note

STAGES = ("bidding", "bids-closed", "deployed", "reviewed", "discussed", "decided")


class Conference(SeededVenue):
    stage = STAGES[0]

    def set_field_readers(self, number, field_name, readers):
        patch = {"content": {field_name: {"readers": {"delete": True} if readers is None else readers}}}
        self.site.edit_note(self.papers[number]["id"], patch, edit_readers=[VENUE_ID])

    def set_fields(self, note, **fields):
        self.site.edit_note(note["id"], {"content": build_content(**fields)})

    def withdraw_paper(self, number, *, status="Withdrawn"):
        self.set_fields(self.papers[number], venueid=f"{VENUE_ID}/{status}_Submission")

    def add_paper_member(self, number, group_name, member):
        self.site.add_members(format_paper_group(number, group_name), [member])

    def close_bidding(self):
        self.get_invitation("Reviewers/-/Bid")["expdate"] = self.site.get_time_ms() - 1000

    def get_proposed_edges(self, title="confaudit"):
        edges = self.get_reviewer_edges("Proposed_Assignment")
        return [edge for edge in edges if edge["label"] == title and "ddate" not in edge]

    def get_configurations(self):
        invitation_id = f"{VENUE_ID}/Reviewers/-/Assignment_Configuration"
        return [note for note in self.site.notes.values() if invitation_id in note["invitations"]]

    def deploy_assignment(self):
        """Deploy the newest complete configuration, or a random assignment if there is no configuration."""
        if configurations := self.get_configurations():
            complete = [note for note in configurations if note["content"]["status"]["value"] == "Complete"]
            if not complete:
                raise ApiError(400, "Error", "No assignment configuration is complete")
            self.set_fields(complete[-1], status="Deployed")
            for edge in self.get_proposed_edges(complete[-1]["content"]["title"]["value"]):
                self.assign_person(self.site.notes[edge["head"]]["number"], edge["tail"])
        else:
            conflicts = {(edge["head"], edge["tail"]) for edge in self.get_reviewer_edges("Conflict")}
            for number, paper in self.get_active_papers().items():
                candidates = self._sample_nearby_reviewers(number, 7)
                for reviewer in [c for c in candidates if (paper["id"], c) not in conflicts][:4]:
                    self.assign_person(number, reviewer)
        now = self.site.get_time_ms()
        self.get_invitation("Reviewers/-/Proposed_Assignment")["expdate"] = now - 1
        self.get_reply_invitation("Official_Review")["cdate"] = now - 1
        if self.is_workflow:
            self.get_invitation("-/Submission_Change_Before_Reviewing")["cdate"] = now + HOUR_MS // 2
        else:
            self.reset_readers()

    def get_reply_invitation(self, stage_name):
        """Return the template from which the stage `stage_name` creates each paper's invitation."""
        return self.get_invitation(f"-/{stage_name}")["edit"]["invitation"]

    def reschedule_workflow(self):
        """Run Submission_Change_Before_Reviewing, and postpone discussion until after the reviews close."""
        if self.is_workflow:
            discussion_start_ms = self.get_reply_invitation("Official_Review")["expdate"] + DAY_MS
            now = self.site.get_time_ms()
            self.get_invitation("-/Submission_Change_Before_Reviewing")["cdate"] = now - 1000
            self.get_reply_invitation("Official_Comment")["cdate"] = discussion_start_ms
            self.get_invitation("-/Official_Review_Release")["cdate"] = discussion_start_ms
            self.reset_readers()

    def has_author_access(self, profile_id, number):
        principals, paper = self.site.get_principals(profile_id), self.papers[number]
        return is_readable(principals, paper) and "authors" in redact_note(principals, paper)["content"]

    def add_reply(self, number, stage_name, signature, readers, *, replyto=None, nonreaders=(), **fields):
        forum = self.papers[number]["id"]
        note = {
            "forum": forum,
            "replyto": replyto or forum,
            "domain": VENUE_ID,
            "signatures": [signature],
            "invitations": [format_paper_group(number, f"-/{stage_name}")],
            "parentInvitations": f"{VENUE_ID}/-/{stage_name}",
            "readers": [CHAIRS_GROUP, *readers],
            "nonreaders": list(nonreaders),
            "content": build_content(**fields),
        }
        return self.site.add_note(note)

    def add_review(self, number, reviewer, **fields):
        anonymous_id = self.anonymous_ids[number][reviewer]
        nonreaders = [format_paper_group(number, "Authors")]
        submitted_group = format_paper_group(number, "Reviewers/Submitted")
        if submitted_group not in self.site.groups:
            self.site.add_group(
                submitted_group, [], [VENUE_ID, submitted_group], nonreaders=nonreaders, domain=VENUE_ID
            )
        self.site.add_members(submitted_group, [anonymous_id])
        readers = [format_paper_group(number, "Area_Chairs"), anonymous_id]
        return self.add_reply(
            number, "Official_Review", anonymous_id, readers, nonreaders=nonreaders, **fields
        )

    def get_reviews(self, number):
        replies = self.site.replies[self.papers[number]["id"]]
        return [reply for reply in replies if reply["parentInvitations"].endswith("/Official_Review")]

    def _get_scores(self, number):
        return [review["content"]["rating"]["value"] for review in self.get_reviews(number)]

    def write_reviews(self):
        """Add `bias` only if the reviewer can read the authors, so that it depends on a working reveal."""
        leniency = {reviewer: self.rng.gauss(0, 0.7) for reviewer in self.reviewers}
        for number in self.get_active_papers():
            for reviewer in self.anonymous_ids[number]:
                is_biased = number in self.famous_papers and self.has_author_access(reviewer, number)
                mean_score = (
                    self.quality[number] + leniency.get(reviewer, 0) + (self.bias if is_biased else 0)
                )
                score = min(max(round(self.rng.gauss(mean_score, 1.2)), 1), 10)
                confidence = self.rng.randint(2, 5)
                self.add_review(
                    number, reviewer, rating=score, confidence=confidence, review=self._filler_text
                )

    def open_comments(self):
        comment_stage = build_comment_stage(VENUE_ID, self.site.get_time_ms() - 1000)
        self.add_invitation("-/Official_Comment", edit=comment_stage)

    def run_discussion(self):
        """Release the reviews. A score at least 1 from its paper's mean moves 1 point towards that mean."""
        self.open_comments()
        for number in self.get_active_papers():
            scores = self._get_scores(number)
            paper_groups = [format_paper_group(number, n) for n in ("Area_Chairs", "Reviewers", "Authors")]
            readers = [CHAIRS_GROUP, *paper_groups]
            for review, score in zip(self.get_reviews(number), scores, strict=True):
                self.site.edit_note(review["id"], {"readers": readers, "nonreaders": []})
                difference = sum(scores) / len(scores) - score
                if abs(difference) >= 1:
                    self.set_fields(review, rating=score + (1 if difference > 0 else -1))

    def post_decisions(self):
        for number in self.get_active_papers():
            scores = self._get_scores(number)
            is_accepted = scores and self.rng.gauss(sum(scores) / len(scores), 0.5) > 5.6
            decision = "Accept (Poster)" if is_accepted else "Reject"
            signature = self.site.groups[format_paper_group(number, "Area_Chairs")]["members"][0]
            self.add_reply(number, "Meta_Review", signature, [signature], recommendation=decision)
            self.add_reply(number, "Decision", CHAIRS_GROUP, [], decision=decision)

    def publish_papers(self):
        """Make papers and replies public, except the names of reviewers and of rejected papers' authors."""
        for paper in self.get_active_papers().values():
            replies = self.site.replies[paper["id"]]
            is_accepted = any("Accept" in r["content"].get("decision", {}).get("value", "") for r in replies)
            content = build_content(venueid=VENUE_ID if is_accepted else f"{VENUE_ID}/Rejected_Submission")
            if is_accepted:
                content |= {
                    name: {"readers": {"delete": True}}
                    for name in ("authors", "authorids")
                    if name in paper["content"]
                }
            self.site.edit_note(paper["id"], {"readers": ["everyone"], "content": content})
            for reply in replies:
                self.site.edit_note(reply["id"], {"readers": ["everyone"], "nonreaders": []})

    def advance_to_stage(self, target_stage):
        transitions = {
            "bids-closed": self.close_bidding,
            "deployed": self.deploy_assignment,
            "reviewed": self.write_reviews,
            "discussed": self.run_discussion,
            "decided": self.post_decisions,
        }
        for stage in STAGES[STAGES.index(self.stage) + 1 : STAGES.index(target_stage) + 1]:
            transitions[stage]()
            self.stage = stage
        return self
