"""A randomly generated API v2 venue, in its state at the start of bidding."""

import random
import time
from collections import defaultdict

from tests.openreview.standin import invitations
from tests.openreview.standin.invitations import build_content
from tests.openreview.standin.site import DAY_MS, HOUR_MS, SUPPORT_GROUP, Site

VENUE_ID = "Example.org/2027/Conference"
CHAIRS_GROUP = f"{VENUE_ID}/Program_Chairs"
CHAIR_EMAIL = "chair@example.org"
VISITOR_EMAIL = "visitor@example.org"
FAMOUS_INSTITUTION = "Famous University"

_TOPICS = ("theory", "vision", "language", "graphs", "optimization", "fairness")
_FILLER_SENTENCE = "The method is described clearly, and the experiments support most of its claims. "


def format_paper_group(number, name):
    return f"{VENUE_ID}/Submission{number}/{name}"


def format_email(profile_id):
    return f"{profile_id[1:-1].lower()}@example.org"


def format_merged_id(profile_id):
    """Return the second username of a profile that `SeededVenue.add_person` created."""
    return f"{profile_id[:-1]}2"


class SeededVenue:
    """`bias` is the number of points that a reviewer adds when a famous author is visible."""

    def __init__(
        self, paper_count=12, *, workflow=False, seed=0, bias=0.0, affinities_per_paper=12, review_length=200
    ):
        self.site, self.is_workflow, self.bias = Site(), workflow, bias
        self.rng = random.Random(seed)
        self.papers, self.author_ids, self.quality, self.famous_papers = {}, {}, {}, set()
        self.anonymous_ids = defaultdict(dict)
        """Each assigned reviewer's anonymous id, by paper number and then by profile id."""
        self._paper_count = paper_count
        self._filler_text = (_FILLER_SENTENCE * (review_length // len(_FILLER_SENTENCE) + 1))[:review_length]
        self._add_people()
        self._add_stages()
        for number in range(1, paper_count + 1):
            self._add_submission(number)
            self._add_preferences(number, affinities_per_paper)
        self.reset_readers()

    def get_invitation(self, name):
        return self.site.invitations[f"{VENUE_ID}/{name}"]

    def add_invitation(self, name, **fields):
        invitation_id = f"{VENUE_ID}/{name}"
        self.site.invitations[invitation_id] = {
            "id": invitation_id,
            "domain": VENUE_ID,
            "readers": [VENUE_ID],
            "invitees": [VENUE_ID],
            "cdate": self.site.get_time_ms() - DAY_MS,
            **fields,
        }

    def add_person(self, name, *, institution=None):
        profile_id, year = f"~{name}1", time.gmtime().tm_year
        institution = institution or f"University {self.rng.randrange(40) + 1}"
        domain = institution.lower().replace(" ", "-") + ".edu"
        history = [
            {
                "position": "Researcher",
                "start": year - 3,
                "end": None,
                "institution": {"name": institution, "domain": domain, "country": "US"},
            },
            {
                "position": "PhD student",
                "start": year - 9,
                "end": year - 4,
                "institution": {"name": "Old College", "domain": "old-college.edu"},
            },
        ]
        gender = self.rng.choice(["Female", "Male", "Male", "Not Specified"])
        emails, merged_ids = [format_email(profile_id)], [format_merged_id(profile_id)]
        self.site.add_profile(profile_id, emails, merged_ids=merged_ids, history=history, gender=gender)
        return profile_id

    def _sample_alias(self, profile_id):
        aliases = [profile_id, format_merged_id(profile_id), format_email(profile_id)]
        return self.rng.choices(aliases, weights=[8, 1, 1])[0]

    def _add_people(self):
        site, paper_count = self.site, self._paper_count
        site.add_profile("~Program_Chair1", [CHAIR_EMAIL])
        site.add_profile("~Curious_Visitor1", [VISITOR_EMAIL])
        self.reviewers = [self.add_person(f"Reviewer_{n}_") for n in range(max(paper_count * 4 // 5, 10))]
        self.area_chairs = [self.add_person(f"Area_Chair_{n}_") for n in range(paper_count // 20 + 1)]
        self._famous_authors = [
            self.add_person(f"Star_{index}_", institution=FAMOUS_INSTITUTION)
            for index in range(paper_count // 5 + 1)
        ]
        self._other_authors = [self.add_person(f"Author_{n}_") for n in range(2 * paper_count + 4)]
        content = invitations.build_venue_settings(VENUE_ID, workflow=self.is_workflow)
        site.add_group(
            VENUE_ID, [CHAIRS_GROUP, SUPPORT_GROUP], ["everyone"], domain=VENUE_ID, content=content
        )
        for name, members in [
            ("Program_Chairs", [CHAIR_EMAIL]),
            ("Reviewers", [self._sample_alias(reviewer) for reviewer in self.reviewers]),
            ("Area_Chairs", self.area_chairs),
        ]:
            group_id = f"{VENUE_ID}/{name}"
            site.add_group(group_id, list(members), [VENUE_ID, group_id], domain=VENUE_ID)

    def _add_stages(self):
        now = self.site.get_time_ms()
        hide_authors_step = {"edit": invitations.build_hide_authors_step(VENUE_ID), "dateprocesses": [{}]}
        self.add_invitation("-/Edit", edit=True)
        self.add_invitation(
            "-/Submission", readers=["everyone"], expdate=now - DAY_MS, edit={"note": {"content": {}}}
        )
        for name in (
            "Affinity_Score",
            "Conflict",
            "Custom_Max_Papers",
            "Proposed_Assignment",
            "Assignment",
            "Bid",
        ):
            self.add_invitation(f"Reviewers/-/{name}", edge=invitations.build_edge_template(VENUE_ID))
        self.get_invitation("Reviewers/-/Bid")["expdate"] = now + 7 * DAY_MS
        self.add_invitation("Area_Chairs/-/Assignment", edge={})
        configuration_form = invitations.build_configuration_form(VENUE_ID)
        self.add_invitation("Reviewers/-/Assignment_Configuration", edit=configuration_form)
        review_stage = invitations.build_review_stage(VENUE_ID, now + 14 * DAY_MS, now + 35 * DAY_MS)
        self.add_invitation("-/Official_Review", edit=review_stage)
        if self.is_workflow:
            self.add_invitation("-/Submission_Change_Before_Bidding", **hide_authors_step)
            self.add_invitation(
                "-/Submission_Change_Before_Reviewing", cdate=now + 21 * DAY_MS, **hide_authors_step
            )
            comment_stage = invitations.build_comment_stage(VENUE_ID, now + 28 * DAY_MS)
            self.add_invitation("-/Official_Comment", edit=comment_stage)
            self.add_invitation(
                "-/Official_Review_Release",
                cdate=now + 35 * DAY_MS - HOUR_MS // 2,
                edit=invitations.build_review_release_step(VENUE_ID),
            )
        else:
            self.add_invitation("-/Post_Submission", **hide_authors_step)

    def _sample_nearby_reviewers(self, number, sample_size):
        """Sample reviewers near paper `number`. The index of a paper or reviewer stands for its topic."""
        reviewer_count = len(self.reviewers)
        start_index = number * reviewer_count // self._paper_count
        offsets = self.rng.sample(
            range(min(3 * sample_size, reviewer_count)), min(sample_size, reviewer_count)
        )
        return [self.reviewers[(start_index + offset) % reviewer_count] for offset in offsets]

    def _add_submission(self, number):
        rng, site = self.rng, self.site
        author_ids = rng.sample(self._other_authors, rng.randint(1, 4))
        if rng.random() < 0.3:
            author_ids.append(rng.choice(self._famous_authors))
            self.famous_papers.add(number)
        if rng.random() < 0.2:
            author_ids.append(rng.choice(self.reviewers))
        self.author_ids[number] = author_ids
        self.quality[number] = rng.gauss(4.5 + (number in self.famous_papers), 1.3)
        names = [author_id[1:-1].replace("_", " ").strip() for author_id in author_ids]
        aliases = [self._sample_alias(author_id) for author_id in author_ids]
        if self.is_workflow:
            author_fields = {
                "authors": [{"fullname": n, "username": a} for n, a in zip(names, aliases, strict=True)]
            }
        else:
            author_fields = {"authors": names, "authorids": aliases}
        authors_group = format_paper_group(number, "Authors")
        site.add_group(authors_group, aliases, [VENUE_ID, authors_group], domain=VENUE_ID)
        content = build_content(
            title=f"On the matter of example {number}",
            abstract=self._filler_text[:1200],
            keywords=[_TOPICS[(number - 1) * len(_TOPICS) // self._paper_count]],
            pdf=f"/pdf/{number}.pdf",
            venueid=f"{VENUE_ID}/Submission",
            paperhash=f"{names[0].lower()}|example_{number}",
            **author_fields,
        )
        note = {
            "number": number,
            "domain": VENUE_ID,
            "invitations": [f"{VENUE_ID}/-/Submission"],
            "signatures": author_ids[:1],
            "readers": [VENUE_ID, authors_group],
            "content": content,
        }
        self.papers[number] = site.add_note(note)
        for committee in ("Reviewers", "Area_Chairs"):
            group_id = format_paper_group(number, committee)
            site.add_group(
                group_id, [], [VENUE_ID, group_id], nonreaders=[authors_group], domain=VENUE_ID, anonids=True
            )
        area_chair = self.area_chairs[number // 20 % len(self.area_chairs)]
        self.assign_person(number, area_chair, committee="Area_Chairs")

    def add_edge(self, name, number, tail, *, committee="Reviewers", **fields):
        invitation_id, head = f"{VENUE_ID}/{committee}/-/{name}", self.papers[number]["id"]
        nonreaders = self.site.groups[format_paper_group(number, "Reviewers")]["nonreaders"]
        return self.site.add_edge(
            invitation_id, head, tail, [VENUE_ID, tail], nonreaders=nonreaders, **fields
        )

    def get_reviewer_edges(self, name):
        return self.site.edges[f"{VENUE_ID}/Reviewers/-/{name}"]

    def _add_preferences(self, number, affinity_count):
        rng = self.rng
        for reviewer in self._sample_nearby_reviewers(number, affinity_count):
            self.add_edge("Affinity_Score", number, reviewer, weight=round(rng.betavariate(2, 3), 4))
        for reviewer in self._sample_nearby_reviewers(number, 5):
            self.add_edge("Bid", number, reviewer, label=rng.choice(["Very High", "High", "Neutral", "Low"]))
        reviewer_authors = [author for author in self.author_ids[number] if author.startswith("~Reviewer")]
        for reviewer in sorted({*reviewer_authors, rng.choice(self.reviewers)}):
            self.add_edge("Conflict", number, reviewer, weight=-1, label="Conflict")
        if number % 10 == 0:
            committee, reviewer = f"{VENUE_ID}/Reviewers", self.reviewers[number // 10]
            self.site.add_edge(f"{committee}/-/Custom_Max_Papers", committee, reviewer, [VENUE_ID], weight=3)

    def get_active_papers(self):
        return {
            number: paper
            for number, paper in self.papers.items()
            if paper["content"]["venueid"]["value"] == f"{VENUE_ID}/Submission"
        }

    def assign_person(self, number, profile_id, *, committee="Reviewers"):
        """Add `profile_id` to the `committee` of paper `number`, under a new anonymous id."""
        site, group_id = self.site, format_paper_group(number, committee)
        while (anonymous_id := f"{group_id[:-1]}_{site.generate_id()[:4]}") in site.groups:
            pass
        members, nonreaders = [self._sample_alias(profile_id)], site.groups[group_id]["nonreaders"]
        site.add_group(
            anonymous_id, members, [VENUE_ID, anonymous_id], nonreaders=nonreaders, domain=VENUE_ID
        )
        site.add_members(group_id, [anonymous_id])
        self.add_edge("Assignment", number, profile_id, committee=committee, weight=1)
        if committee == "Reviewers":
            self.anonymous_ids[number][profile_id] = anonymous_id

    def unassign_reviewer(self, number, reviewer):
        anonymous_id = self.anonymous_ids[number].pop(reviewer)
        self.site.remove_member(format_paper_group(number, "Reviewers"), anonymous_id)
        for edge in self.get_reviewer_edges("Assignment"):
            if (edge["head"], edge["tail"]) == (self.papers[number]["id"], reviewer):
                edge["ddate"] = self.site.get_time_ms()

    def reset_readers(self, numbers=None):
        """Hide the author fields, like Post_Submission, a Submission_Change step or a paper revision."""
        for number in numbers or self.get_active_papers():
            paper, authors_group = self.papers[number], format_paper_group(number, "Authors")
            field_names = [name for name in ("authors", "authorids", "paperhash") if name in paper["content"]]
            committees = [
                format_paper_group(number, name) if self.anonymous_ids else f"{VENUE_ID}/{name}"
                for name in ("Area_Chairs", "Reviewers")
            ]
            patch = {
                "readers": [VENUE_ID, *committees, authors_group],
                "signatures": [authors_group],
                "content": {name: {"readers": [VENUE_ID, authors_group]} for name in field_names},
            }
            self.site.edit_note(paper["id"], patch, edit_readers=[VENUE_ID, authors_group])
