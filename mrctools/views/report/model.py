"""What a report shows, as the data that its script draws."""

from typing import Literal

from msgspec import Struct

from mrctools.scoring.intervals import Bounds

PassageText = tuple[str, tuple[str, ...]]


class ReportCell(Struct, omit_defaults=True):
    """`value` sorts it. `plot` and `zero` are percentages of the width. `filters` make it a link."""

    text: str
    value: float | None = None
    bounds: str = ""
    plot: tuple[float, float, float] | None = None
    zero: float | None = None
    strong: bool = False
    filters: dict[str, str] | None = None


Row = list[ReportCell | str]


class ReportTable(Struct):
    """A `chart` gives its plots most of the width, and a `half` can stand beside another."""

    id: str
    title: str
    header: list[str]
    rows: list[Row]
    layout: Literal["", "half", "chart"] = ""
    note: str = ""
    sortable: bool = False


class Option(Struct):
    """`questions` are positions in the page's list."""

    value: str
    label: str
    questions: list[int]


class Filter(Struct):
    """A menu. Its key and an option's value go into the page's address."""

    key: str
    label: str
    options: list[Option]


class AnswerLine(Struct, omit_defaults=True, gc=False):
    """A reference or a prediction. `absent` is shown where there is no text."""

    side: Literal["gold", "predicted"]
    name: str
    text: str = ""
    absent: str = ""
    raw: str = ""
    spans: list[tuple[int, int, int]] = []
    facts: list[tuple[int, int]] = []
    tags: list[str] = []
    scores: str = ""
    notes: list[str] = []


class ShownQuestion(Struct, omit_defaults=True, gc=False):
    """One question. `passages` are positions in the page's list, since questions share them."""

    id: str
    question: str
    language: str
    passages: list[int]
    lines: list[AnswerLine]
    tag: str = ""


class Page(Struct):
    title: str
    warnings: list[str]
    notes: list[str]
    tables: list[ReportTable]
    filters: list[Filter] = []
    questions: list[ShownQuestion] = []
    passages: list[PassageText] = []
    # A sample of each mark: its text, its classes and its letter.
    legend: list[tuple[str, str, str]] = []
    # Whether a mark says whose it is, as it must where two have one look.
    names_on_marks: bool = False
    subtitle: str = ""


def figure(
    value: float | None, bounds: Bounds | None = None, scale: Bounds | None = None
) -> ReportCell | str:
    """A score, plotted if there is a scale. One that reaches below 0 is a difference's."""
    if value is None:
        return "-"
    sign = "+" if scale and scale[0] < 0 else ""
    cell = ReportCell(
        f"{value:{sign}.2f}", value, f"[{bounds[0]:{sign}.2f}, {bounds[1]:{sign}.2f}]" if bounds else ""
    )
    if scale:
        low, middle, high, zero = (
            round(100 * (point - scale[0]) / (scale[1] - scale[0]), 2)
            for point in ((bounds or [value])[0], value, (bounds or [value])[-1], 0)
        )
        cell.plot, cell.zero = (low, middle, high), zero if sign else None
    return cell


def tally(number: int, filters: dict[str, str] | None = None) -> ReportCell:
    """A count, which leads to its questions if it has any."""
    return ReportCell(f"{number:,}", number, filters=filters if number else None)
