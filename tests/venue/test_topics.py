import re

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from confaudit import Config, Venue
from confaudit.venue.topics import DEFAULT_KEYWORDS, MAX_CATEGORIES, build_topic_membership


def compute_topic_sets(config=None, **columns):
    papers = pd.DataFrame(columns).rename_axis("paper").reset_index()
    return [
        set(row.index[row.to_numpy(dtype=bool)])
        for _, row in build_topic_membership(Venue(config, papers=papers)).iterrows()
    ]


WORDS = ["GAN", "organ", "graphs", "paragraph", "few", "shot", "rate", "of", "convergence", "improve", "é"]


@given(
    st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from([" ", "-", "\u2014", ", ", ""])), min_size=1)
)
def test_topic_membership_matches_regular_expression_oracle(tokens):
    text = "".join(map("".join, tokens))
    patterns = {
        topic: "|".join(re.sub("[ -]", r"\\W+", k) for k in words)
        for topic, words in DEFAULT_KEYWORDS.items()
    }
    expected = {topic for topic, pattern in patterns.items() if re.search(rf"\b({pattern})s?\b", text, re.I)}
    assert compute_topic_sets(title=[text]) == [expected]


def test_topic_membership_searches_title_and_abstract():
    topic_sets = compute_topic_sets(title=["Few\u2011shot GANs", "An organ"], abstract=["We prove it.", None])
    assert topic_sets == [{"meta-learning", "generative", "theory"}, set()]


def test_topic_membership_prefers_config_then_column_then_default_keywords():
    columns = {"title": ["Robot graphs", "x", "y"], "topics": ["Vision; NLP;", "vision", "Vision"]}
    assert compute_topic_sets(**columns) == [{"Vision", "NLP"}, {"Vision"}, {"Vision"}]
    assert compute_topic_sets(Config(topics={"robotics": ("robot",)}), **columns) == [
        {"robotics"},
        set(),
        set(),
    ]


def test_topic_membership_keeps_only_most_frequent_topics():
    topic_sets = compute_topic_sets(topics=[f"unique {number};zoology" for number in range(100)])
    assert len(set().union(*topic_sets)) == MAX_CATEGORIES and all(
        "zoology" in topics for topics in topic_sets
    )
