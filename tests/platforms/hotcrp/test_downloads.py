"""Import HotCRP's CSV downloads."""

import pytest

from confaudit import ConfauditError
from confaudit.venue.column_parsers import CONFLICT_BID
from tests.platforms.conference import get_rows


def test_import_maps_letter_scores_to_fixed_values(importer):
    result = importer(
        "hotcrp", {"s.csv": "paper,title,decision,OveMer,RevExp\n1,T,Accepted,A,X\n1,T,Accepted,b,\n"}
    )
    assert get_rows(result.venue.reviews, "score confidence") == [[3, ""], [4, 3]]
    assert any("'OveMer', A is 4, b is 3" in note for note in result.notes)


def test_import_reads_topics_and_committee_roles(importer):
    files = {
        "t.csv": "paper,title,topic\n1,T,OS\n1,T,Nets\n2,U,<none>\n",
        "pc.csv": "first,last,email,roles\nA,A,a@x,chair pc\nB,B,b@x,unlistedpc\nC,C,c@x,sysadmin\n",
    }
    venue = importer("hotcrp", files).venue
    assert get_rows(venue.papers, "title topics") == [["T", "Nets;OS"], ["U", ""]]
    assert get_rows(venue.reviewers, "reviewer role") == [["a@x", "chair pc"], ["b@x", "unlistedpc"]]


def test_import_splits_preferences_into_bids_conflicts_and_affinities(importer):
    allprefs = "paper,title,first,last,email,conflict,preference,topic_score\n"
    allprefs += "1,T,A,B,a@x,conflict,,\n2,U,A,B,a@x,,,8\n"
    revprefs = "paper,title,email,preference\n1,T,b@x,10X\n2,U,b@x,-100\n3,V,b@x,0\n"
    venue = importer("hotcrp", {"allprefs.csv": allprefs, "revprefs-b.csv": revprefs}).venue
    assert get_rows(venue.bids, "paper reviewer bid") == [["1", "b@x", 10], ["2", "b@x", CONFLICT_BID]]
    assert get_rows(venue.conflicts, "paper reviewer") == [["1", "a@x"]]
    assert get_rows(venue.affinities, "paper affinity") == [["2", 0.08]]
    assert get_rows(venue.reviewers, "reviewer name") == [["a@x", "A B"], ["b@x", ""]]


def test_import_excludes_metareviews_and_nonauthor_contacts(importer):
    venue = importer(
        "hotcrp",
        {
            "a.csv": "paper,action,email,title\n\n1,clearreview,#pc,T\n"
            "1,primaryreview,a@x,\n1,metareview,m@x,\n",
            "b.csv": "paper,title,given_name,family_name,email,affiliation,iscontact\n"
            "1,T,Z,Z,z@x,,yes\n1,T,Y,Y,,MIT,\n1,T,N,N,n@x,,nonauthor\n",
            "c.csv": "paper,title,email,Overall merit\n1,T,a@x,2\n1,T,m@x,5\n1,T,outside@x,3\n",
        },
    ).venue
    assert get_rows(venue.assignments, "paper reviewer") == [["1", "a@x"]]
    assert get_rows(venue.papers, "title area_chair") == [["T", "m@x"]]
    assert get_rows(venue.authors, "position name institution") == [[1, "Z Z", ""], [2, "Y Y", "MIT"]]
    assert get_rows(venue.reviews, "reviewer score") == [["a@x", 2], ["outside@x", 3]]
    assert get_rows(venue.reviewers, "reviewer") == [["a@x"]]


@pytest.mark.parametrize("id_header", ["email", "reviewername"])
def test_import_deduplicates_reviews_across_reviews_and_scores_files(id_header, importer):
    files = {
        "reviews.csv": f"paper,title,{id_header},Overall merit,Novelty\n1,T,a@x,2,1\n1,T,b@x,2,1\n",
        "scores.csv": f"paper,title,decision,{id_header},OveMer,Nov\n"
        "1,T,Rejected,a@x,2,1\n1,T,Rejected,b@x,2,1\n",
    }
    venue = importer("hotcrp", files, score="overall merit").venue
    assert get_rows(venue.reviews, "score") == [[2], [2]] and venue.outcomes["1"] == "reject"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"f.csv": "paper,title,preference\n1,T,5\n"}, "has preferences but no `email` column"),
        ({"f.csv": "paper,title,OveMer\n1,T,5\n2,U,good\n3,V,1\n"}, "row 3: score is 'good'"),
        ({"f.csv": "paper,title,OveMer\n1,T,A\n2,U,3\n3,V,B\n"}, "row 3: OveMer is '3'"),
    ],
)
def test_import_rejects_invalid_download(files, message, importer):
    with pytest.raises(ConfauditError, match=message):
        importer("hotcrp", files)
