"""The files of TriviaQA's documents."""

import os

from mrctools.errors import InputError
from mrctools.formats.attached import attached_text, path_inside
from mrctools.formats.triviaqa.items import FOLDERS, TEXT, Fields


class EvidenceFolder:
    """`evidence` beside the data file, or beside its folder as in the official archive."""

    def __init__(self, data_file: str | None, encoding: str | None = None) -> None:
        self._name, self._encoding = data_file, encoding
        own = os.path.dirname(os.path.abspath(data_file or ""))
        places = [os.path.join(folder, "evidence") for folder in (own, os.path.dirname(own)) if data_file]
        found = (p for p in places if any(os.path.isdir(os.path.join(p, part)) for part in FOLDERS.values()))
        self.path = next(map(os.path.realpath, found), None)

    def text(self, kind: str, page: Fields) -> str | None:
        """None if the document has no text of its own, and its file is not there."""
        text: str | None = page.get(TEXT)
        if text is not None or not self.path or not (name := page.get("Filename")):
            return text
        folder = os.path.join(self.path, FOLDERS[kind])
        if (path := path_inside(folder, name)) is None:
            raise InputError(
                f"{self._name}: the evidence file {name!r} is outside {folder}. Correct its name, or move it."
            )
        return attached_text(path, name, self._encoding) if os.path.isfile(path) else None
