import gzip
import subprocess
import sys

import pytest

from mirdist import InputError
from mirdist.data.io.download import ATTEMPTS, shown
from tests.support.expression_files import HGNC, dataset, log_table, opened
from tests.support.geo_server import FAULTS

GDS = dataset([("1_at", "TP53", 3, 1, 2.5)])
CAUSES = ("CAPTCHA", "cut off", "cut off", "404", "429", "503", "sent nothing", "empty")


def cached_files(cache):
    return [file.name for file in cache.rglob("*") if file.is_file() and file.name != ".lock"]


@pytest.fixture
def path(geo, monkeypatch):
    monkeypatch.setenv("MIRDIST_TIMEOUT", "0.5")
    return geo.add("GDS1962.soft.gz", GDS)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried(fault, geo, path):
    geo.faults[path] = [fault]
    assert list(opened("GDS1962").genes) == ["TP53"]
    assert geo.requests == [path, path]


@pytest.mark.parametrize(("fault", "cause"), list(zip(FAULTS, CAUSES, strict=True)))
def test_a_lasting_fault_is_named_and_nothing_is_cached(fault, cause, geo, path, own_cache):
    geo.faults[path] = [fault] * ATTEMPTS
    with pytest.raises(InputError, match=f"{geo.url}{path}.*{cause}.*as DATA"):
        opened("GDS1962")
    assert cached_files(own_cache) == []


def test_a_whole_gzip_of_half_a_file_is_not_cached(geo, own_cache):
    geo.add("GDS1962.soft.gz", GDS.rpartition("!")[0])
    with pytest.raises(InputError, match="no end marker"):
        opened("GDS1962")
    assert cached_files(own_cache) == []


def test_two_processes_download_once(geo, path, own_cache, monkeypatch):
    monkeypatch.delenv("MIRDIST_TIMEOUT")
    geo.faults[path] = ["503", "503"]  # keeps the first one busy
    code = "from mirdist.data.expression.opening import open_expression; open_expression('GDS1962')"
    children = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(2)]
    assert [child.wait() for child in children] == [0, 0]
    assert geo.requests == [path] * 3
    assert len(list((own_cache / "expression").iterdir())) == 1


def test_only_ids_fetch_the_names(geo):
    geo.add("hgnc_complete_set.txt", HGNC)
    opened(log_table())
    assert geo.requests == []
    assert list(opened(log_table(["7157", "4735"])).genes) == ["SEPTIN2", "TP53"]


def test_urls_are_read_and_their_secrets_are_not_recorded(geo):
    import fsspec

    packed = gzip.compress(log_table().to_csv().encode())
    geo.files["/x.csv.gz?token=secret"] = packed
    fsspec.filesystem("memory").pipe("/x.csv.gz", packed)
    for url in (f"{geo.url}/x.csv.gz?token=secret", "memory://x.csv.gz"):
        found = opened(url)
        assert (found.name, found.digest) == ("x", opened(log_table()).digest)
        assert "secret" not in str(found.info)
    assert shown("ftp://me:secret@127.0.0.1/x") == "ftp://127.0.0.1/x"
