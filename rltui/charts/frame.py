"""A chart's axes, drawn by plotext. No other module imports it.

Only frames go through plotext, and they are cached: its cost grows with the number of points, so curves
are rasterised in numpy and laid inside. Its figure is global, so only one thread may call this.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import plotext

from rltui.charts.ticks import Ticks


class Frame(NamedTuple):
    margins: tuple[str, ...]  # left of each row of the plot, from the top
    axis: str
    labels: str


@lru_cache(maxsize=256)
def frame(columns: int, rows: int, label_width: int, x_ticks: Ticks, y_ticks: Ticks) -> Frame:
    """Ticks are given in cells, from the left and from the bottom."""
    width = label_width + 1 + columns
    y_ticks = y_ticks or ((0, ""),)
    plotext.clear_figure()
    plotext.theme("clear")
    plotext.limit_size(False, False)
    plotext.plot_size(width, rows + 2)
    plotext.xaxes(True, False)
    plotext.yaxes(True, False)
    plotext.xlim(0, max(1, columns - 1))
    plotext.ylim(0, max(1, rows - 1))
    plotext.xticks([cell for cell, _ in x_ticks] or [0], [label for _, label in x_ticks] or [" "])
    plotext.yticks([cell for cell, _ in y_ticks], [label.rjust(label_width) for _, label in y_ticks])
    plotext.scatter([0], [0], marker=" ")
    lines = [line.ljust(width)[:width] for line in plotext.uncolorize(plotext.build()).split("\n")]
    return Frame(tuple(line[: label_width + 1] for line in lines[:rows]), lines[rows], lines[rows + 1])
