"""Names beside the points of a scatter plot, placed so that they hide little."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mirdist.reporting.figures.canvas import GREY, HEIGHT, WIDTH, label

# Lengths are in inches. The axes' size is an estimate, since the layout comes later.
_AXES = np.array([WIDTH - 0.75, HEIGHT - 0.85])
_HALF_CHARACTER, _HALF_LINE = 0.034, 0.075
_GAPS, _RISES = (0.08, 0.3, 0.6, 1.0), np.arange(-14, 15) * 0.075
_COST_OF_HIDING, _COST_OF_CROSSING = 0.25, 1.5


def name_points(ax: Axes, x: pd.Series, y: pd.Series, names: pd.Series) -> None:
    """`names` are those of the first points. Set the axes' limits first."""
    points = np.column_stack([x, y]).astype(float)
    spots = (ax.transScale + ax.transLimits).transform(points) * _AXES
    boxes = [(spot, np.array([0.04, 0.04])) for spot in spots[: len(names)]]  # centre, half size
    lines = np.empty((0, 2))  # points along the lines that lead to the names so far
    for point, spot, name in zip(points, spots, names, strict=False):
        text = label(name, 18)
        half = np.array([_HALF_CHARACTER * len(text), _HALF_LINE])
        choices = []
        for move in ((side * gap, rise) for side in (-1, 1) for gap in _GAPS for rise in _RISES):
            anchor = spot + move
            centre = anchor + np.array([np.sign(move[0]) * half[0], 0])
            inside = (centre >= half).all() and (centre <= _AXES - half).all()
            if inside and not any(_within(centre, at, half + reach) for at, reach in boxes):
                line = np.linspace(spot, anchor, 12)
                crossed = sum(_within(line, *box).any() for box in boxes[len(names) :])
                crossed += _within(lines, centre, half).any()
                cost = np.hypot(*move) + _COST_OF_CROSSING * crossed
                choices.append(
                    (cost + _COST_OF_HIDING * _within(spots, centre, half).sum(), line, centre)
                )
        if choices:
            _, line, centre = min(choices, key=lambda choice: choice[0])
            boxes.append((centre, half))
            lines = np.vstack([lines, line])
            _annotate(ax, text, point, line[-1] / _AXES, leftward=bool(centre[0] < spot[0]))


def _within(points: np.ndarray, centre: np.ndarray, half: np.ndarray) -> Any:
    return (abs(points - centre) < half).all(axis=-1)


def _annotate(ax: Axes, text: str, point: Any, place: Any, leftward: bool) -> None:
    ax.annotate(
        text,
        point,
        place,
        textcoords="axes fraction",
        ha="right" if leftward else "left",
        va="center",
        fontsize=8.5,
        arrowprops={"arrowstyle": "-", "color": GREY, "lw": 0.6, "relpos": (leftward, 0.5)},
    ).set_in_layout(False)
