"""The words of posts' texts."""

import unicodedata
from collections.abc import Iterable
from functools import cache

import scipy.sparse as sp

# Chinese and Japanese are written without spaces, so each character counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"


def word_counts(texts: Iterable[str]) -> sp.csr_array:
    """texts × words, in alphabetical order: how often each is in the text, in any letter case."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(preprocessor=_folded, token_pattern=_word_pattern())
    # The last text ensures that there is the empty word, which sorts first.
    return sp.csr_array(counter.fit_transform([*texts, "@a"]))[:-1, 1:]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


@cache
def _word_pattern() -> str:
    """Addresses and @names match too, but leave the group empty.

    No part of a name may stay: it would give away a mention that is held out.
    """
    # To `re`, the vowel signs of Hindi, Tamil and many other scripts are no part of a word.
    marks = "".join(c for c in map(chr, range(2**16)) if unicodedata.category(c)[0] == "M")
    letter, name = rf"[^\W{_UNSPACED}]", rf"[\w{marks}]+"
    word = rf"{letter}(?:{letter}+|[{marks}])+"
    return rf"(?:https?://|\bwww\.)\S+|@{name}(?:[-.]{name})*|([{_UNSPACED}]|{word})"
