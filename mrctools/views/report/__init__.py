"""The error report: one page that holds its own data, style and script."""

from importlib.resources import files

import msgspec

from mrctools.scoring.score import Score
from mrctools.views.report.content import content_of


def report_html(score: Score) -> str:
    """The page that `score --html` writes."""
    folder = files(__name__)
    page = folder.joinpath("page.html").read_text("utf-8")
    for name in ("page.css", "page.js"):
        page = page.replace(f"/*{name}*/", folder.joinpath(name).read_text("utf-8"))
    # Without a `<` no text can close the element that holds it. The script writes text only as text nodes.
    return page.replace("/*data*/", msgspec.json.encode(content_of(score)).decode().replace("<", "\\u003c"))
