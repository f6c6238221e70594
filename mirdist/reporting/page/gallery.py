"""Which figures a report shows."""

import base64
import contextlib
from dataclasses import dataclass
from typing import Any

from mirdist.reporting.figures import DRAWINGS, Drawing, activity, as_svg, modules, screens
from mirdist.reporting.figures.canvas import WIDTH, Drawn, NothingToDrawError
from mirdist.reporting.screen_run import ScreenRun
from mirdist.store.run import Run

_OPEN_PROFILES, _MOST_PROFILES, _SHIFT_CURVES, _MOST_HEATMAPS = 3, 24, 3, 6
_PIXELS_AN_INCH = 96

Request = tuple[Drawing, dict[str, Any]]


@dataclass(frozen=True)
class Picture:
    name: str
    drawn: Drawn
    source: str
    width: int
    height: int


@dataclass(frozen=True)
class Gallery:
    shown: list[Picture]
    folded: list[Picture]  # behind a click
    n_undrawn: int


def gallery_of(run: Run) -> Gallery:
    shown: list[Request] = []
    rest: list[Request] = []
    if run.method == "activity":
        leaders = activity.leaders(run)["mirna"].head(_SHIFT_CURVES)
        shown += [(activity.volcano, {})]
        shown += [(activity.target_shift, {"mirna": mirna}) for mirna in leaders]
    elif run.method == "modules":
        table = run.table("modules")
        rest += [(modules.profile, {"module": one}) for one in table.loc[table["called"], "module"]]
        shown += [(modules.network, {}), *rest[:_OPEN_PROFILES]]
        shown += [(modules.pr_enrich, {"side": side}) for side in ("gene", "mirna")]
        del rest[:_OPEN_PROFILES]
    elif isinstance(run, ScreenRun):
        for method, species in screens.ranked_groups(run)[:_MOST_HEATMAPS]:
            shown.append((screens.heatmap, {"method": method, "species": species}))
        shown.append((screens.accuracy, {}))
    else:
        shown += [(drawing, {}) for drawing in DRAWINGS[run.method]]
    folded = rest[: _MOST_PROFILES - _OPEN_PROFILES]
    return Gallery(_pictures(run, shown), _pictures(run, folded), len(rest) - len(folded))


def _pictures(run: Run, requests: list[Request]) -> list[Picture]:
    pictures = []
    for drawing, options in requests:
        with contextlib.suppress(NothingToDrawError):
            drawn, svg = as_svg(drawing, run, **options)
            source = "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
            width, height = (round(_PIXELS_AN_INCH * side) for side in (WIDTH, drawn.height))
            pictures.append(Picture(drawing.__name__, drawn, source, width, height))
    return pictures
