"""Draws events/s for each query and engine, as an SVG file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

# Millions of events a second, by engine and then by query.
Speeds = Mapping[str, Mapping[str, float]]

# There is no background, so each colour must show on white and on near black. The shapes differ
# for those who cannot tell the colours apart.
INK = "#768390"
MARKS = {
    "feldera-run": ("#2f81f7", "o"),
    "DuckDB": ("#bf8700", "s"),
    "Flink": ("#db4f9c", "^"),
    "Feldera": ("#1f9d74", "D"),
}
STYLE = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
    **dict.fromkeys([f"axes.spines.{side}" for side in ("left", "right", "top", "bottom")], False),
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "figure.constrained_layout.hspace": 0.06,
    "legend.handletextpad": 0,
    "svg.fonttype": "none",
    # The same figures give the same bytes.
    "svg.hashsalt": "feldera-run",
}


def draw(path: Path, queries: Sequence[str], panels: Mapping[str, Speeds]) -> None:
    """`panels` are by their titles."""
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(9, 3.3 * len(panels)), layout="constrained")
        for number, (title, speeds) in enumerate(panels.items(), 1):
            draw_panel(figure.add_subplot(len(panels), 1, number), title, queries, speeds)
        figure.savefig(path, format="svg", transparent=True, metadata={"Date": None})


def draw_panel(axes: Axes, title: str, queries: Sequence[str], speeds: Speeds) -> None:
    for engine, figures in speeds.items():
        colour, shape = MARKS[engine]
        places = [queries.index(query) for query in figures]
        axes.plot(places, list(figures.values()), shape, color=colour, label=engine)
    axes.set_title(title, loc="left", fontweight="bold")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=len(speeds), frameon=False)
    axes.set_xticks(range(len(queries)), queries)
    axes.set_xlim(-0.5, len(queries) - 0.5)
    axes.set_yscale("log")
    axes.set_ylabel("Million events a second (log scale)")
    axes.yaxis.set_major_locator(LogLocator(subs=[1, 3]))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.tick_params(which="both", length=0)
    axes.grid(color=INK, alpha=0.25, linewidth=0.6)
