"""A table as data, and its forms: terminal, Markdown, LaTeX and CSV."""

import re
from collections.abc import Callable, Iterable, Sequence
from unicodedata import east_asian_width

import click
from msgspec import Struct

lazy from mrctools.sheets import csv_text


class Estimate(Struct):
    value: float | None
    interval: tuple[float, float] | None = None
    signed: bool = False
    # Keys of `MARKS`' tables.
    marks: tuple[str, ...] = ()


class Figure(Struct):
    """A number with a spelling of its own, such as a p-value. CSV gets the number."""

    value: float
    text: str


Cell = str | int | float | Estimate | Figure | None


class Table(Struct):
    title: str
    header: list[str]
    rows: list[list[Cell]]
    notes: list[str] = []
    # Names above the header, each with the number of columns under it.
    groups: list[tuple[str, int]] = []
    # In LaTeX the notes are comments, unless the table cannot be read without them.
    notes_in_caption: bool = False


# By style, what a note calls each mark.
_ARROWS = {"above": "↑", "below": "↓"}
MARKS = {
    "table": {"best": "*", "tied": "~", **_ARROWS},
    "markdown": {"best": "Bold", "tied": "Italic", **_ARROWS},
    "latex": {"best": "Bold", "tied": "Underlined", **_ARROWS},
}
_MARKDOWN_MARKS = {"best": "**{}**", "tied": "*{}*", "above": "{}↑", "below": "{}↓"}
_LATEX_MARKS = {
    "best": r"\textbf{{{}}}",
    "tied": r"\underline{{{}}}",
    "above": r"{}$^\uparrow$",
    "below": r"{}$^\downarrow$",
}


def _marked(cell: Cell, text: str, forms: dict[str, str]) -> str:
    """The marks go on the figure, not on its interval."""
    figure, space, interval = text.partition(" ")
    for mark in cell.marks if isinstance(cell, Estimate) else ():
        figure = forms[mark].format(figure)
    return figure + space + interval


def show(cell: Cell) -> str:
    """A cell as people read it."""
    if isinstance(cell, Estimate):
        if cell.value is None:
            return "-"
        form = "+.2f" if cell.signed else ".2f"
        bounds = f" [{cell.interval[0]:{form}}, {cell.interval[1]:{form}}]" if cell.interval else ""
        return f"{cell.value:{form}}{bounds}"
    if isinstance(cell, Figure):
        return cell.text
    if isinstance(cell, str):
        return printable(cell)
    if cell is None:
        return "-"
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:.2f}"


def printable(text: str) -> str:
    """Users' text on one line, with no control character to steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _numeric_columns(table: Table) -> list[bool]:
    return [
        not any(isinstance(row[i], str) and row[i] for row in table.rows) for i in range(len(table.header))
    ]


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (east_asian_width(c) in "WF") for c in text)


def terminal(table: Table) -> str:
    """Never cuts a figure to fit. It is drawn here because importing rich takes as long as scoring does."""
    numeric = _numeric_columns(table)
    forms = {mark: sign + "{}" for mark, sign in MARKS["table"].items()}
    header = list(map(show, table.header))
    rows = [[_marked(cell, show(cell), forms) for cell in row] for row in table.rows]
    for column in range(len(header)):
        # Intervals are padded to one width, so that the decimal points before them line up.
        ranged = [
            row for row, cells in zip(rows, table.rows, strict=True) if isinstance(cells[column], Estimate)
        ]
        tails = [len(row[column].partition(" ")[2]) for row in ranged]
        widest = max(tails, default=0)
        for row, tail in zip(ranged, tails, strict=True):
            row[column] += " " * (widest - tail + (widest > tail == 0))
    widths = [max(map(_width, column)) for column in zip(header, *rows, strict=True)]

    above, start = [], 0
    for name, size in table.groups:
        room = sum(widths[start : start + size]) + 2 * size - 2
        widths[start] += max(_width(printable(name)) - room, 0)
        above.append(printable(name) + " " * (room - _width(printable(name))))
        start += size

    def line(cells: list[str]) -> str:
        pads = [" " * (width - _width(cell)) for cell, width in zip(cells, widths, strict=True)]
        padded = (pad + c if right else c + pad for c, pad, right in zip(cells, pads, numeric, strict=True))
        return "  ".join(padded).rstrip()

    lines = [click.style(printable(table.title), bold=True)] if table.title else []
    if rows:
        lines += [click.style("  ".join(above).rstrip(), fg="cyan")] * bool(above)
        lines.append(click.style(line(header), fg="cyan"))
        lines.append(click.style("─" * (sum(widths) + 2 * len(widths) - 2), dim=True))
    lines += [re.sub(r"\[[-+\d., ]+\]", lambda m: click.style(m[0], dim=True), line(row)) for row in rows]
    lines += [click.style(printable(note), dim=True) for note in table.notes]
    return "\n".join(lines) + "\n"


def markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~#$@]|:(?=//)", r"\\\g<0>", printable(text))

    def line(cells: Sequence[Cell]) -> str:
        return (
            "| "
            + " | ".join(
                escape(c) if isinstance(c, str) else _marked(c, show(c), _MARKDOWN_MARKS) for c in cells
            )
            + " |"
        )

    rule = "|" + "|".join("---:" if right else "---" for right in _numeric_columns(table)) + "|"
    blocks = [f"**{escape(table.title)}**"] if table.title else []
    above = [name for name, size in table.groups for _ in range(size)] or [""] * len(table.header)
    header = [f"{group} {name}".strip() for group, name in zip(above, table.header, strict=True)]
    blocks.append("\n".join([line(header), rule, *map(line, table.rows)]))
    return "\n\n".join([*blocks, *map(escape, table.notes)]) + "\n"


_LATEX = str.maketrans(
    {c: "\\" + c for c in "&%$#_{}"}
    | {c: "{" + c + "}" for c in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"†": r"\dag{}", "±": r"$\pm$", "≥": r"$\geq$", "≤": r"$\leq$"}
    | {"↑": r"$\uparrow$", "↓": r"$\downarrow$"}
)


def latex(table: Table) -> str:
    """A booktabs table."""

    def cell_text(cell: Cell) -> str:
        if isinstance(cell, Estimate | float):
            text = re.sub(r"-(?=\d)", "$-$", _marked(cell, show(cell), _LATEX_MARKS))
            return re.sub(r"\[.*\]", r"{\\scriptsize \g<0>}", text)
        return "--" if cell is None else show(cell).translate(_LATEX)

    def line(cells: Sequence[Cell]) -> str:
        return " & ".join(map(cell_text, cells)) + r" \\"

    columns = "".join("r" if right else "l" for right in _numeric_columns(table))
    caption, comments = cell_text(table.title), [f"% {printable(note)}" for note in table.notes]
    if table.notes_in_caption:
        # A signature is one long word, which may break after each of its fields.
        notes = " ".join(map(cell_text, table.notes)).replace(r"\textbar{}", r"\textbar\allowbreak{}")
        caption, comments = f"{caption}. {notes}", []
    above, rules, start = [], "", 1
    for name, size in table.groups:
        above.append(rf"\multicolumn{{{size}}}{{c}}{{{cell_text(name)}}}" if name else "")
        rules += rf"\cmidrule(lr){{{start}-{start + size - 1}}}" * bool(name)
        start += size
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", rf"\begin{{tabular}}{{{columns}}}"]
    lines += [
        r"\toprule",
        *[" & ".join(above) + r" \\", rules] * bool(above),
        line(table.header),
        r"\midrule",
    ]
    lines += [*map(line, table.rows), r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join([*lines, *comments]) + "\n"


def csv(table: Table) -> str:
    """Unrounded. A column of estimates becomes three: the value, `low` and `high`."""
    ranged = [any(isinstance(row[i], Estimate) for row in table.rows) for i in range(len(table.header))]

    def fields(cell: Cell, has_range: bool) -> list[object]:
        value = cell.value if isinstance(cell, Estimate | Figure) else cell
        value = printable(value) if isinstance(value, str) else value
        bounds = cell.interval if isinstance(cell, Estimate) else None
        return [value, *(bounds or (None, None))] if has_range else [value]

    header = [
        printable(name) + suffix
        for name, has_range in zip(table.header, ranged, strict=True)
        for suffix in (["", " low", " high"] if has_range else [""])
    ]
    rows = [[f for pair in zip(row, ranged, strict=True) for f in fields(*pair)] for row in table.rows]
    return csv_text([header, *rows])


STYLES: dict[str, Callable[[Table], str]] = {
    "table": terminal,
    "markdown": markdown,
    "latex": latex,
    "csv": csv,
}


def render(tables: Iterable[Table], style: str = "table") -> str:
    return "\n".join(map(STYLES[style], tables))
