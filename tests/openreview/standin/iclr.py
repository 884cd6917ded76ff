"""A small API v1 venue with the invitation and group names that ICLR used in a year from 2017 to 2023."""

import calendar

from tests.openreview.standin.seeded import CHAIR_EMAIL, VISITOR_EMAIL
from tests.openreview.standin.site import Site

_SCORES_BY_PAPER = frozendict({1: ("8: Accept", "6: Weak Accept"), 2: ("3: Weak Reject", "1: Reject")})


def build_iclr_site(year):
    """Return the site and the venue id. Papers 1 and 2 have decisions; after 2017, a third is withdrawn."""
    site = Site()
    venue_id = f"ICLR.cc/{year}/{'conference' if year == 2017 else 'Conference'}"
    chairs_group, public_readers = f"{venue_id}/Program_Chairs", ["everyone"]
    site.clock_offset_ms = calendar.timegm((year - 1, 10, 1, 0, 0, 0)) * 1000 - site.get_time_ms()
    site.add_profile("~Program_Chair1", [CHAIR_EMAIL])
    site.add_profile("~Curious_Visitor1", [VISITOR_EMAIL])
    history = [
        {"start": 2025, "end": None, "institution": {"name": "Later Labs", "domain": "later.com"}},
        {"start": 2010, "end": 2024, "institution": {"name": "Early University", "domain": "early.edu"}},
    ]
    site.add_profile("~Ada_Author1", ["ada@early.edu"], history=history)
    reviewers = ["~Rae_Reviewer1", "~Rex_Reviewer1"]
    for reviewer in reviewers:
        site.add_profile(reviewer, [f"{reviewer[1:4].lower()}@example.org"])
    site.add_group(venue_id, [chairs_group], public_readers)
    site.add_group(chairs_group, [CHAIR_EMAIL], public_readers)
    site.add_group(f"{venue_id}/Reviewers", ["rae@example.org", reviewers[1]], [chairs_group])

    def add_submission(number, invitation_name):
        content = {"title": f"Paper {number}", "authors": ["Ada Author", "No Profile"]}
        content["authorids"] = ["Ada@early.edu", "someone@elsewhere.org"]
        note = {
            "number": number,
            "invitation": f"{venue_id}/-/{invitation_name}",
            "readers": public_readers,
            "content": content,
        }
        if year > 2017:
            original = site.add_note(
                note | {"invitation": f"{venue_id}/-/Submission", "readers": [chairs_group]}
            )
            anonymized_fields = {"authors": ["Anonymous"], "authorids": [f"{venue_id}/Paper{number}/Authors"]}
            note |= {"original": original["id"], "content": content | anonymized_fields}
        return site.add_note(note)

    def add_reply(paper, invitation_id, signature, **content):
        note = {"forum": paper["id"], "replyto": paper["id"], "readers": public_readers}
        site.add_note(note | {"signatures": [signature], "invitation": invitation_id, "content": content})

    review_name = "official/review" if year == 2017 else "Official_Review"
    comment_name = "public/review" if year == 2017 else "Public_Comment"
    for number, scores in _SCORES_BY_PAPER.items():
        paper = add_submission(number, "submission" if year == 2017 else "Blind_Submission")
        paper_group = f"{venue_id}/{'paper' if year == 2017 else 'Paper'}{number}"
        prefix = f"{paper_group}/-" if year >= 2020 else paper_group.replace(venue_id, f"{venue_id}/-")
        anonymous_ids = [f"{paper_group}/AnonReviewer{k}" for k in (1, 2)]
        site.add_group(f"{paper_group}/Reviewers", list(anonymous_ids), [chairs_group])
        for anonymous_id, reviewer, score in zip(anonymous_ids, reviewers, scores, strict=True):
            site.add_group(anonymous_id, [reviewer], [chairs_group])
            content = {"recommendation" if year >= 2022 else "rating": score}
            content |= {} if year == 2020 else {"confidence": "4: The reviewer is confident"}
            add_reply(paper, f"{prefix}/{review_name}", anonymous_id, **content)
        add_reply(paper, f"{prefix}/{comment_name}", VISITOR_EMAIL, rating="10: Mine")
        decision = "Accept (Poster)" if number == 1 else "Reject"
        if year == 2019:
            add_reply(paper, f"{prefix}/Meta_Review", chairs_group, recommendation=decision)
        else:
            invitation_by_year = {2017: f"{prefix}/acceptance", 2018: f"{venue_id}/-/Acceptance_Decision"}
            add_reply(
                paper, invitation_by_year.get(year, f"{prefix}/Decision"), chairs_group, decision=decision
            )
        if year == 2018:
            tag = {"id": site.generate_id(), "forum": paper["id"], "signatures": reviewers[:1], "tag": "High"}
            site.tags[f"{venue_id}/-/Add_Bid"].append(tag | {"readers": [chairs_group]})
        elif year > 2018:
            bid_invitation = f"{venue_id}/-/Add_Bid" if year == 2019 else f"{venue_id}/Reviewers/-/Bid"
            site.invitations[bid_invitation] = {"id": bid_invitation, "readers": [chairs_group]}
            site.add_edge(bid_invitation, paper["id"], reviewers[0], [chairs_group], label="High")
    if year > 2017:
        add_submission(3 if year >= 2020 else 1, "Withdrawn_Submission")
    return site, venue_id
