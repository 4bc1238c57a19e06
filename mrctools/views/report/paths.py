"""A report is passed around, so it names files without saying where they lie."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from mrctools.scoring.score import Score
from mrctools.views.report.model import Page


def _short_names(paths: Iterable[str]) -> dict[str, str]:
    """A file's name; and where another file has it too, the nearest folder that tells them apart."""
    parts = {path: PurePath(path).parts[::-1] for path in paths if path}
    names = {}
    for path, own in parts.items():
        rivals = [other for other in parts.values() if other != own and other[:1] == own[:1]]
        telling = (
            folder
            for depth, folder in enumerate(own)
            if all(folder not in r[depth : depth + 1] for r in rivals)
        )
        folder = next(telling, "") if rivals else ""
        names[path] = f"{folder}/{own[0]}" if folder else own[0]
    return names


def without_paths(page: Page, scores: Iterable[Score]) -> Page:
    names = _short_names(
        path for score in scores for path in (*(run.name for run in score.runs), *score.gold.corpus.paths)
    )
    any_path = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))

    def shortened(text: str) -> str:
        return any_path.sub(lambda found: names[found[0]], text)

    page.title, page.subtitle = shortened(page.title), shortened(page.subtitle)
    page.warnings, page.notes = list(map(shortened, page.warnings)), list(map(shortened, page.notes))
    return page
