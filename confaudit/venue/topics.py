"""Determine each paper's topics from the `topics` column, or from keywords in its title and abstract."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd

from confaudit.spreadsheet.cells import normalize_label
from confaudit.venue.cache import cache_per_venue
from confaudit.venue.tables import VenueTables

MAX_CATEGORIES = 60
"""Free-text keywords can have thousands of distinct values, too many for a table."""

DEFAULT_KEYWORDS = {
    topic: tuple(keywords.split(", "))
    for topic, keywords in {
        "theory": "theorem, prove, proof, theory, bound",
        "computer vision": "computer vision, object detection, segmentation, pose estimation, "
        "optical character recognition, structure from motion, facial recognition, face recognition",
        "natural language processing": "natural language processing, nlp, named-entity, machine translation, "
        "language model, word embeddings, part-of-speech, natural language",
        "adversarial": "adversarial attack, poison, backdoor, adversarial example, adversarially robust, "
        "adversarial training, certified robust, certifiably robust",
        "generative": "generative adversarial network, gan, vae, variational autoencoder",
        "meta-learning": "few-shot, meta learning, transfer learning, zero-shot",
        "fairness": "gender, racial, racist, biased, unfair, demographic, ethnic",
        "generalization": "generalization",
        "optimization": "optimization theory, convergence rate, convex optimization, rate of convergence, "
        "global convergence, local convergence, stationary point",
        "graphs": "graph",
        "bayesian": "bayesian",
    }.items()
}
"""The list of Tran et al. (2020), appendix A.2.1."""

_ASCII_TOKEN_TABLE = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()
_NON_ASCII_PUNCTUATION = re.compile(r"[^\x00-\x7f\w]")


def has_topics(venue: VenueTables) -> bool:
    return bool(_get_source_columns(venue))


def has_topic_data(venue: VenueTables) -> pd.Series:
    """Return, for each row of papers.csv, whether any column that determines its topics has a value."""
    return venue.papers[_get_source_columns(venue)].notna().any(axis=1)


def build_topic_membership(venue: VenueTables) -> pd.DataFrame:
    """Return, by paper, a boolean column for each of the most frequent topics. A paper may have none."""
    return build_membership_matrix(get_paper_topics(venue), venue.paper_ids)


@cache_per_venue
def get_paper_topics(venue: VenueTables) -> pd.Series:
    """Return every topic of every paper, indexed by paper index.

    Keywords in the config take precedence over the `topics` column, and that over `DEFAULT_KEYWORDS`.
    """
    if (columns := _get_source_columns(venue)) == ["topics"]:
        return unify_spellings(venue.papers["topics"].str.split(";").explode())
    texts = map(" ".join, zip(*(venue.papers[name].fillna("").tolist() for name in columns), strict=True))
    matches = list(_search_texts(texts, venue.config.topics or DEFAULT_KEYWORDS))
    return pd.Series([topic for _, topic in matches], np.array([i for i, _ in matches], dtype=int), "str")


def unify_spellings(names: pd.Series) -> pd.Series:
    """Drop blank `names`, and replace variants in case and spacing by the most frequent variant."""
    by_key: dict[str, str] = {}
    by_frequency = names.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    spellings = {
        name: by_key.setdefault(normalize_label(name), name.strip())
        for name in by_frequency
        if normalize_label(name)
    }
    return names.map(spellings).dropna().astype("str")


def build_membership_matrix(names: pd.Series, papers: pd.Index) -> pd.DataFrame:
    """Return a boolean column for each name, most frequent first. `names` is indexed by paper index."""
    codes, uniques = pd.factorize(names, sort=True)
    top_codes = np.argsort(-np.bincount(codes), kind="stable")[:MAX_CATEGORIES]
    masks = np.zeros((len(top_codes), len(papers)), dtype=bool)
    for mask, code in zip(masks, top_codes, strict=True):
        mask[names.index[codes == code]] = True
    return pd.DataFrame(masks.T, papers, uniques[top_codes])


def _get_source_columns(venue: VenueTables) -> list[str]:
    columns = [name for name in ("title", "abstract") if venue.has_data("papers", name)]
    return (
        ["topics"]
        if venue.has_data("papers", "topics") and not (venue.config.topics and columns)
        else columns
    )


def _tokenize_text(text: str) -> list[bytes]:
    if not text.isascii():
        text = _NON_ASCII_PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    return text.encode().translate(_ASCII_TOKEN_TABLE).split()


def _search_texts(texts: Iterable[str], keywords: Mapping[str, Iterable[str]]) -> Iterator[tuple[int, str]]:
    """Yield (text index, topic) pairs. A keyword matches whole words, or their plural in -s.

    A set lookup of the words is several times faster than one regular expression of all keywords.
    """
    by_last_word = defaultdict(list)
    for topic, phrases in keywords.items():
        for *prefix, last_word in filter(None, map(_tokenize_text, phrases)):
            for variant in (last_word, last_word + b"s"):
                by_last_word[variant].append((topic, prefix))
    last_words = set(by_last_word)
    for index, words in enumerate(map(_tokenize_text, texts)):
        topics = {
            topic
            for last_word in last_words.intersection(words)
            for topic, prefix in by_last_word[last_word]
            if not prefix or _has_phrase(words, prefix, last_word)
        }
        yield from ((index, topic) for topic in sorted(topics))


def _has_phrase(words: list[bytes], prefix: list[bytes], last_word: bytes) -> bool:
    index = len(prefix) - 1
    try:
        while True:
            index = words.index(last_word, index + 1)
            if words[index - len(prefix) : index] == prefix:
                return True
    except ValueError:
        return False
