"""The extractors by name. Each is imported when it is asked for, since `ranked` brings numpy."""

from pkgutil import resolve_name

from mrctools.errors import choose
from mrctools.prepare.extract.extractor import Extractor

DEFAULT = "ranked"
EXTRACTORS = {
    "lead": "mrctools.prepare.extract.extractor:LEAD",
    "bleu4": "mrctools.prepare.extract.bleu4:BLEU4",
    "tfidf": "mrctools.prepare.extract.tfidf:TFIDF",
    "ranked": "mrctools.prepare.extract.ranked:RANKED",
}


def extractor_named(name: str) -> Extractor:
    extractor: Extractor = resolve_name(choose("extraction method", name, EXTRACTORS))
    return extractor
