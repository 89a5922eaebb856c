"""Writes the report to standard output as Markdown, and progress to standard error."""

import sys
from collections.abc import Iterable, Sequence


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def paragraph(text: str) -> None:
    print(text, end="\n\n", flush=True)


def heading(title: str) -> None:
    paragraph(f"### {title}")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column names the row. The others hold figures, and are set to the right."""
    cells = [header, *rows]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = []
    for name, *figures in cells:
        padded = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
        lines.append(f"| {' | '.join(padded)} |")
    paragraph("\n".join(lines))


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"
