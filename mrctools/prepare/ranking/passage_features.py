"""Which two passages answer a question together: by their words, and by the titles that they mention."""

import re
from collections.abc import Sequence

import numpy as np

from mrctools.schema import Passage
from mrctools.text.overlap import Floats, idf_weights, presence, searchable, terms

# Pairs start from this many passages, so that the work grows with the passages and not with their square.
_ANCHORS = 10
_QUALIFIER = re.compile(r"\s*\([^()]*\)$|, .*")
_COMPARISON = re.compile(r"\b(?:or|both|same|common|between)\b|^(?:are|were|do|did)\b|还是")


def pair_signals(question: str, passages: Sequence[Passage], chinese: bool) -> tuple[list[int], Floats]:
    """The anchors, and [anchor, passage, signal] for reading the anchor first and that passage second."""
    asked = searchable(question, chinese)
    names = [searchable(_QUALIFIER.sub("", passage.title), chinese) for passage in passages]
    titles = [searchable(passage.title, chinese) for passage in passages]
    bodies = [searchable(passage.text, chinese) for passage in passages]
    texts = [title + body for title, body in zip(titles, bodies, strict=True)]
    openings = [searchable("".join(passage.sentences[:1]), chinese) for passage in passages]

    singles, pairs = terms(question, chinese)
    by_single, by_pair = presence(singles, texts), presence(pairs, texts)
    single_weights, pair_weights = idf_weights(by_single), idf_weights(by_pair)
    in_title = presence(singles, titles)
    named = _mentions([asked], names)[0]
    named_names = {name for name, is_named in zip(names, named, strict=True) if is_named}
    # "Black Book" is not what a question about the "Black Book of the Admiralty" names.
    outer = named * [not any(name in other != name for other in named_names) for name in names]
    own = by_single @ single_weights
    alone = np.column_stack(
        [
            own,
            by_pair @ pair_weights,
            in_title @ single_weights,
            presence(singles, openings) @ single_weights,
            named,
            outer,
            _share_found([asked], names, chinese)[0],
            np.log1p([len(body) for body in bodies]) / 5,
        ]
    )

    anchors = np.argsort(-np.round(own + outer, 9), kind="stable")[:_ANCHORS].tolist()
    anchor_bodies, anchor_names = [bodies[a] for a in anchors], [names[a] for a in anchors]
    namesakes = _mentions(anchor_names, names)
    links = _mentions(anchor_bodies, names) * (1 - namesakes)
    partial = _share_found(anchor_bodies, names, chinese, unless=asked)
    both_named = np.outer(outer[anchors], outer) * (1 - namesakes)
    comparing = bool(_COMPARISON.search(question.lower()))
    together = [
        (1 - by_single[anchors]) * single_weights @ by_single.T,
        (1 - by_pair[anchors]) * pair_weights @ by_pair.T,
        (1 - in_title[anchors]) * single_weights @ in_title.T,
        links,
        links * (1 - named),
        links * outer[anchors, None],
        links / np.maximum(links.sum(1, keepdims=True), 1),
        links * comparing,
        _mentions(bodies, anchor_names).T * (1 - namesakes),
        partial,
        partial == 1,
        namesakes,
        both_named,
        both_named * comparing,
    ]
    first, second = np.broadcast_arrays(alone[anchors, None], alone[None])
    return anchors, np.dstack([first, second, *together])


def _mentions(texts: list[str], names: list[str]) -> Floats:
    return presence(names, texts) * [bool(name.strip()) for name in names]


def _share_found(texts: list[str], names: list[str], chinese: bool, unless: str = "") -> Floats:
    """[text, name]: the share of the name's words that the text holds, leaving out those in `unless`."""
    parts = [[term for term in terms(name, chinese)[0] if term not in unless] for name in names]
    return np.array([[sum(t in text for t in part) / (len(part) or 1) for part in parts] for text in texts])
