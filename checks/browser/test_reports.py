"""Reports in headless Chromium. MIRDIST_SCREENSHOTS names a folder to keep them in."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import mirdist
from tests.support import reports

WIDTHS = {"laptop": 1280, "phone": 375}
# Elements that stick out of the window, other than the contents of a table's own scroller.
STICKING_OUT = """() => [...document.querySelectorAll("body *")]
    .filter((one) => !one.closest(".scroll table"))
    .filter((one) => one.getBoundingClientRect().right > innerWidth)
    .map((one) => one.outerHTML.slice(0, 80))"""


def marfan(data, folder):
    tables = data / "geo/tables"
    return mirdist.mate(
        tables / "gds2960_marfan.expr.tsv.gz",
        samples=tables / "gds2960_marfan.samples.tsv",
        label="class",
        positive="MFS",
        targets=data / "targets/miRTarBase_SE_WR_7.0.csv",
    )


def nci60(data, folder):
    return mirdist.modules(
        **{name: data / f"matched/nci60/{name}.tsv.gz" for name in ("mrna", "mirna", "samples")},
        condition="tissue",
        targets=data / "predicted/consensus_2of4_hsa.tsv.gz",
        mirna_names=data / "predicted/mirbase_aliases.txt.gz",
        name="NCI-60",
    )


REAL = {"marfan": marfan, "nci60": nci60}
SIMULATED = {
    "screen": lambda folder: reports.run_screen(folder, ["liver", "lung", *reports.HOSTILE]),
    "no-signal": lambda folder: reports.run("mate", reports.small_study(shift=0)),
    "no-modules": lambda folder: reports.run_modules(link="none"),
    "rce": lambda folder: reports.run("rce", reports.small_study()),
    "hostile-mate": lambda folder: reports.run(
        "mate", reports.hostile_study(), name=reports.SCRIPT
    ),
    "hostile-activity": lambda folder: reports.run("activity", reports.hostile_study()),
}


@pytest.fixture(scope="module", params=[*REAL, *SIMULATED])
def report(request, tmp_path_factory):
    name, scratch = request.param, tmp_path_factory.mktemp("report")
    given = [request.getfixturevalue("real_data")] if name in REAL else []
    with ThreadPoolExecutor(1) as thread:  # Playwright's event loop has this one
        result = thread.submit((REAL | SIMULATED)[name], *given, scratch).result()
    return result.report(Path(os.environ.get("MIRDIST_SCREENSHOTS", scratch), f"{name}.html"))


@pytest.fixture
def page(browser, report):
    """The open report. Any message, dialog or request fails the test."""
    page, faults = browser.new_page(), []
    address = report.resolve().as_uri()
    for event in ("console", "pageerror"):
        page.on(event, lambda fault: faults.append(str(fault)))
    page.on("dialog", lambda dialog: (faults.append("a dialog"), dialog.dismiss()))
    page.on("request", lambda sent: sent.url == address or faults.append(sent.url))
    page.goto(address)
    yield page
    page.close()
    assert not faults


@pytest.mark.parametrize("device", WIDTHS)
def test_the_page_fits_the_window(page, report, device):
    page.set_viewport_size({"width": WIDTHS[device], "height": 800})
    page.screenshot(path=report.with_name(f"{report.stem}-{device}.png"), full_page=True)
    assert page.locator(".headline").bounding_box()["y"] < 400
    page.evaluate("document.querySelectorAll('details').forEach((one) => { one.open = true; })")
    assert page.evaluate(STICKING_OUT) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    widths = page.evaluate("[...document.images].map((image) => image.naturalWidth)")
    assert widths and all(widths)


def test_every_table_sorts_and_searches(page):
    tables = page.evaluate("JSON.parse(document.getElementById('rows').textContent)")
    assert tables
    for name, table in tables.items():
        box = page.locator(f"[data-table={name}]")
        columns = list(zip(*table["rows"], strict=True))

        def cells(at, box=box):
            return box.locator(f"tbody td:nth-child({at + 1})").all_text_contents()

        if numeric := [at for at, column in enumerate(table["columns"]) if column["numeric"]]:
            at = max(numeric, key=lambda at: len(set(columns[at])))
            for descending in (False, True):
                box.locator("th button").nth(at).click()
                wanted = sorted((one for one in columns[at] if one is not None), reverse=descending)
                assert [float(text) for text in cells(at) if text] == wanted[:15]

        at = next((at for at, column in enumerate(columns) if isinstance(column[-1], str)), 0)
        word = str(columns[at][-1])
        box.locator("input").fill(word.upper())
        rows = box.locator("tbody tr").all_text_contents()
        assert rows and all(word.lower() in row.lower() for row in rows)
        box.locator("input").fill("no-such-name")
        assert box.locator("[role=status]").text_content() == "No row matches"
        box.locator("input").fill("")
        if len(table["rows"]) > 15:
            box.get_by_text("Next").click()
            assert box.locator("[role=status]").text_content().startswith("16 to ")


def test_a_figure_can_be_saved(page):
    with page.expect_download() as download:
        page.get_by_text("Save as SVG").first.click()
    assert b"<svg" in download.value.path().read_bytes()


def test_names_are_shown_as_they_were_written(page, report):
    assert page.locator("script").count() == 2
    if report.stem == "screen" or report.stem.startswith("hostile"):
        box = page.locator("[data-table=samples], [data-table=screen]")
        for name in reports.HOSTILE:
            box.locator("input").fill(name)
            assert box.locator("tbody td").first.text_content() == name
