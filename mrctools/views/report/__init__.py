"""The report: one page that holds its own data, style and script."""

from importlib.resources import files

import msgspec

from mrctools.scoring.agreement import Agreement
from mrctools.scoring.compare import Comparison
from mrctools.scoring.leaderboard import Leaderboard
from mrctools.scoring.score import Score
from mrctools.views.report.agreement_page import agreement_page
from mrctools.views.report.comparison_page import comparison_page
from mrctools.views.report.leaderboard_page import leaderboard_page
from mrctools.views.report.score_page import score_page

_SCRIPTS = ("state.js", "tables.js", "passages.js", "questions.js", "start.js")


def report_html(score: Score | Comparison | Leaderboard, *, passages: bool = True) -> str:
    """The page that `--html` writes. Without `passages`, it holds questions and short answers only."""
    if isinstance(score, Leaderboard):
        page = leaderboard_page(score)
    elif isinstance(score, Comparison):
        page = comparison_page(score, passages)
    elif isinstance(score, Agreement):
        page = agreement_page(score, passages)
    else:
        page = score_page(score, passages)

    def read(*names: str) -> str:
        return "\n".join(files(__name__).joinpath(name).read_text("utf-8") for name in names)

    html = read("page.html").replace("/*style*/", read("page.css")).replace("/*script*/", read(*_SCRIPTS))
    # Without a `<` no text can close the element that holds it. The script writes text only as text nodes.
    return html.replace("/*data*/", msgspec.json.encode(page).decode().replace("<", "\\u003c"))
