"""Where a report or an export goes. A file appears whole or not at all."""

import os
import re
from pathlib import Path

from mirdist.data.io.files import is_url, shown
from mirdist.errors import InputError
from mirdist.store.folder import Folder

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_safe(text: object) -> str:
    """Without the characters that XML, and so SVG, GraphML and a workbook, cannot hold."""
    return _NOT_IN_XML.sub("\ufffd", str(text))


def local_path(out: str | os.PathLike[str]) -> Path:
    if is_url(out) or not os.fspath(out).strip():
        raise InputError(f"--out must be a path on this computer, not {shown(out)!r}.")
    return Path(os.path.expanduser(out))  # noqa: PTH111 (Path.expanduser raises on "~name")


def write_file(out: str | os.PathLike[str], content: bytes) -> Path:
    path = local_path(out)
    try:
        Folder(str(path.absolute().parent)).publish(path.name, content)
    except OSError as error:
        raise cannot_write(path, error) from error
    return path


def cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(
        f"Cannot write {path}: {error.strerror}. Close it if it is open, or choose another --out."
    )
