"""A local or remote folder whose files appear whole or not at all."""

import contextlib
import os
import uuid
from pathlib import Path

import fsspec

from mirdist.errors import InputError


class Folder:
    def __init__(self, url: str) -> None:
        try:
            self.fs, self.root = fsspec.url_to_fs(url)
        except (ImportError, ValueError) as error:
            raise InputError(
                f"Cannot open the store {url}: {error}. S3 needs the extra mirdist[s3], "
                "and GCS mirdist[gcs]."
            ) from error
        self.is_local = "file" in self.fs.protocol

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    def exists(self, name: str) -> bool:
        self.fs.invalidate_cache()  # another process may have written since
        return self.fs.exists(self.path(name))

    def read(self, name: str) -> bytes:
        return self.fs.cat_file(self.path(name))

    def files_under(self, name: str) -> list[str]:
        """Every published file below a subfolder, relative to it."""
        self.fs.invalidate_cache()
        top = self.path(name)
        found = (path[len(top) + 1 :] for path in self.fs.find(top))
        return sorted(path for path in found if not path.rpartition("/")[2].startswith("."))

    def publish(self, name: str, content: bytes) -> None:
        if not self.is_local:
            self.fs.pipe_file(self.path(name), content)  # one upload is atomic
            return
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = target.with_name(f".{uuid.uuid4().hex}")  # Parquet readers skip dot files
        try:
            with temporary.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)

    def remove(self, name: str) -> None:
        """Remove a subfolder. Another process may be removing it, or writing to it, too."""
        with contextlib.suppress(OSError):
            if self.is_local:
                self.fs.rm(self.path(name), recursive=True)
            else:  # `rm` would read the path as a glob pattern
                for file in self.files_under(name):
                    self.fs.rm_file(self.path(f"{name}/{file}"))
