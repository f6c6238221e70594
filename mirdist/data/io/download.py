"""Downloads: retried, checked for completeness, and only then cached."""

import contextlib
import hashlib
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mirdist.data.io import ncbi
from mirdist.data.io.cache_folder import DOWNLOADS, cache_root, writable_path
from mirdist.data.io.streams import BLOCK_BYTES, MAX_BYTES, check_size, is_web_page, open_bytes
from mirdist.errors import InputError
from mirdist.version import __version__

BASE_URLS = {
    "GEO_FTP": "https://ftp.ncbi.nlm.nih.gov/geo",
    "GEO_WEB": "https://www.ncbi.nlm.nih.gov/geo",
    "EUTILS": "https://eutils.ncbi.nlm.nih.gov/entrez/eutils",
    "MIRTARBASE": "https://awi.cuhk.edu.cn/~miRTarBase",
    "TARGETSCAN": "https://www.targetscan.org",
    "MIRDB": "https://mirdb.org/download",
    "HGNC": "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv",
    "MIRBASE": "https://mirbase.org/download/CURRENT",
}
ATTEMPTS = 4
FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0
TIMEOUT = 30.0
_TRANSIENT = {403, 404, 408, 425, 429}  # NCBI's 403 and 404 can pass


class DownloadError(InputError):
    """A download that failed for good. `status` is the last HTTP status, if there was one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _Failed(Exception):
    def __init__(self, why: str, status: int | None = None, wait: float = 0) -> None:
        super().__init__(why)
        self.status, self.wait = status, wait


def base_url(source: str, default: str | None = None) -> str:
    """The address of one of BASE_URLS, or what MIRDIST_<source>_URL says."""
    return (os.environ.get(f"MIRDIST_{source}_URL") or default or BASE_URLS[source]).rstrip("/")


def shown(source: Any) -> str:
    """A path or URL for messages and records: without passwords, keys or signatures."""
    text = str(source)
    if "://" not in text:
        return text
    address, _, query = re.sub(r"(?<=://)[^/]*@", "", text).partition("?")
    public = [part for part in query.split("&") if re.match(_GEO_PARAMETER, part)]
    return address + "?" * bool(public) + "&".join(public)


_GEO_PARAMETER = r"(acc|targ|form|view|type|format|file)="


def fetch(
    url: str,
    option: str = "a path",
    *,
    name: str | None = None,
    check: Callable[[Path], object] | None = None,
    html: bool = False,
    max_age: float | None = None,
    quiet: bool = False,
) -> Path:
    """Download `url` unless it is cached, and return the file.

    `option` is how the user can give the file instead. `check` raises InputError for a file that
    is not whole. A web page is a failure unless `html` is set.
    """
    from filelock import FileLock

    name = re.sub(r"[^\w.+-]", "_", name or re.split("[/=]", shown(url).rstrip("/"))[-1])
    name = name.lstrip(".")[-150:] or "download"
    if known := cached(url, name, max_age):
        return known
    path = writable_path(DOWNLOADS, url_key(url)) / name
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.parent / ".lock"):
        if _is_fresh(path, max_age):
            return path
        partial = path.parent / ".partial" / name
        partial.parent.mkdir(exist_ok=True)
        try:
            _download(url, option, partial, lambda: _verify(partial, check, html), quiet)
            return partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def url_key(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:16]


def cached(url: str, name: str, max_age: float | None = None) -> Path | None:
    path = cache_root() / DOWNLOADS / url_key(url) / name
    return path if _is_fresh(path, max_age) else None


def _is_fresh(path: Path, max_age: float | None) -> bool:
    try:
        age = time.time() - path.stat().st_mtime
    except OSError:
        return False
    return max_age is None or age < max_age


def _download(url: str, option: str, path: Path, verify: Callable[[], None], quiet: bool) -> None:
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _transfer(url, path, quiet)
            return verify()
        except _Failed as failure:
            status = failure.status
            lasting = status is not None and status < 500 and status not in _TRANSIENT
            if lasting or attempt == ATTEMPTS or (status == 404 and attempt > 1):
                raise DownloadError(
                    f"Could not download {shown(url)}: {failure}. Try again later, or download "
                    f"it yourself and give the file as {option}.",
                    status,
                ) from None
            time.sleep(min(max(failure.wait, FIRST_WAIT * 2 ** (attempt - 1)), LONGEST_WAIT))
    return None


def _is_at_ncbi(url: str) -> bool:
    return url.startswith(tuple(f"{base_url(one)}/" for one in ("GEO_FTP", "GEO_WEB", "EUTILS")))


def _transfer(url: str, path: Path, quiet: bool) -> None:
    import requests
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    timeout = float(os.environ.get("MIRDIST_TIMEOUT") or TIMEOUT)
    headers = {"User-Agent": f"mirdist/{__version__}", "Accept-Encoding": "identity"}
    progress = Progress(
        *Progress.get_default_columns(),
        DownloadColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=quiet or not sys.stderr.isatty(),
    )
    try:
        with ncbi.turn() if _is_at_ncbi(url) else contextlib.nullcontext():
            response = requests.get(url, headers=headers, stream=True, timeout=timeout)
        with response:
            if response.status_code != 200:
                wait = response.headers.get("Retry-After", "")
                raise _Failed(
                    f"the server answered {response.status_code} {response.reason}",
                    response.status_code,
                    int(wait) if wait.isdecimal() else 0,
                )
            length = response.headers.get("Content-Length", "")
            total = int(length) if length.isdecimal() else None
            check_size(path.name, total or 0, MAX_BYTES)
            with path.open("wb") as file, progress if not progress.disable else response:
                bar = progress.add_task(path.name, total=total)
                for chunk in response.iter_content(2**16):
                    progress.advance(bar, file.write(chunk))
                    check_size(path.name, file.tell(), response.raw.tell() or MAX_BYTES)
    except requests.exceptions.ChunkedEncodingError:
        raise _Failed("the transfer was cut off") from None
    except requests.exceptions.SSLError:
        raise _Failed("the server's certificate could not be verified") from None
    except requests.RequestException as error:
        if isinstance(error, ValueError):
            raise _Failed("the address is not valid", 400) from None
        if isinstance(error, requests.Timeout) or "timed out" in str(error):
            raise _Failed(f"the server sent nothing for {timeout:g} s") from None
        raise _Failed(f"no connection to {urlsplit(url).hostname}") from None


def _verify(path: Path, check: Callable[[Path], object] | None, html: bool) -> None:
    try:
        with open_bytes(path) as stream:
            start = stream.read(BLOCK_BYTES)
            while stream.read(BLOCK_BYTES):  # an archive's checksum comes last
                pass
        if not start.strip():
            raise _Failed("the server sent an empty file")
        if not html and is_web_page(start):
            raise _Failed("the server sent a web page (a CAPTCHA, or a private record), not data")
        if check:
            check(path)
    except InputError as error:
        raise _Failed(str(error).split(". ")[0].rstrip(".")) from None
