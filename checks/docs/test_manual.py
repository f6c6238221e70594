"""Runs the commands and the Python that the README and the manual show, page by page.

A page starts in a folder with the files that the manual names, and downloads come from a loopback
server with the real files. A block after `<!-- not run: WHY -->` is left out.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mirdist
from docs.generate import PAGE, reference
from tests.conftest import offline, real_data  # noqa: F401
from tests.screen.test_search import Eutils
from tests.support.geo_server import geo_server

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: .*? -->\n)?```(sh|python)\n((?s:.*?))```")
SIMULATED = {
    "expression.tsv": "mate/expression.tsv",
    "new.tsv": "mate/expression.tsv",
    "samples.tsv": "mate/samples.tsv",
    "targets.tsv": "mate/targets.tsv",
    "mrna.tsv": "modules/mrna.tsv",
    "mirna.tsv": "modules/mirna.tsv",
    "conditions.tsv": "modules/samples.tsv",
    "predicted.tsv": "modules/targets.tsv",
}
REAL = {
    "GDS507.soft.gz": "geo/native/GDS507.soft.gz",
    "miRTarBase_SE_WR.csv": "targets/miRTarBase_SE_WR_later.csv",
    "targetscan.tsv.gz": "predicted/targetscan_hsa.tsv.gz",
    "mirdb.tsv.gz": "predicted/mirdb_hsa.tsv.gz",
}


def blocks(page):
    found = BLOCK.findall(page.read_text("utf-8"))
    return [(kind, code) for skip, kind, code in found if not skip and "mirdist" in code]


class OneDataSet(Eutils):
    def answer(self, query):
        if "term" in query:
            return {"esearchresult": {"count": "1", "idlist": ["507"]}}
        record = {"accession": "GDS507", "title": "Renal clear cell carcinoma", "n_samples": 17}
        record |= {"taxon": "Homo sapiens", "gpl": "97", "gdstype": "Expression profiling by array"}
        return {"result": {"uids": ["507"], "507": record}}


@pytest.fixture(scope="module")
def desk(tmp_path_factory, real_data):  # noqa: F811
    folder = tmp_path_factory.mktemp("desk")
    mirdist.demo(out=folder / "mirdist-demo", quiet=True)
    shutil.copytree(folder / "mirdist-demo/results", folder / "mirdist-results")
    for files, source in ((SIMULATED, folder / "mirdist-demo"), (REAL, real_data)):
        for name, path in files.items():
            shutil.copyfile(source / path, folder / name)
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p)], ids=lambda page: page.stem)
def test_a_page_runs_as_written(page, desk, tmp_path, monkeypatch):
    folder = shutil.copytree(desk, tmp_path / "desk")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MIRDIST_CACHE", str(tmp_path / "cache"))
    with geo_server(monkeypatch) as search, geo_server(monkeypatch) as server:
        search.files = OneDataSet()
        monkeypatch.setenv("MIRDIST_EUTILS_URL", search.url)
        monkeypatch.setenv("MIRDIST_MIRTARBASE_URL", server.url)
        server.add("GDS507.soft.gz", folder / "GDS507.soft.gz")
        targets = "/miRTarBase_2025/cache/download/10.0/miRTarBase_SE_WR.csv"
        server.files[targets] = (folder / "miRTarBase_SE_WR.csv").read_bytes()
        for kind, code in blocks(page):
            program = ["bash", "-euc"] if kind == "sh" else [sys.executable, "-c"]
            done = subprocess.run([*program, code], cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "Run python -m docs.generate"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
