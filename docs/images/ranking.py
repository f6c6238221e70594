"""Draws the README's picture: python docs/images/ranking.py"""

from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

import mirdist
from mirdist.data.simulated.study import simulate_study

study = simulate_study()
result = mirdist.mate(
    study.expression, samples=study.samples, targets=study.targets, label="class", positive="case"
)
figure = Figure((9, 3.4), layout="constrained")
left, right = figure.subplots(1, 2)
result.plot.ranking(12, ax=left)
result.plot.score_by_size(ax=right)
for axes in (left, right):
    axes.spines[["top", "right"]].set_visible(False)
path = Path(__file__).with_suffix(".png")
figure.savefig(path, dpi=150)
Image.open(path).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)
