"""Reading and writing whole files, with faults reported in the user's terms."""

import codecs
import errno
import gzip
import logging
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mindgauge.errors import CannotWrite, InputError

log = logging.getLogger(__name__)

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


def read_bytes(path: Path) -> bytes:
    try:
        data = path.read_bytes()
        return gzip.decompress(data) if path.suffix.lower() == ".gz" else data
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: is not a whole gzip file. Unpack it, or get it again.") from None
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check its name and folder.") from None
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}). Name a file that you can open."
        ) from None


def read_text(path: Path, encoding: str | None = None) -> str:
    """Decode by byte-order mark, then strict UTF-8, then Windows-1252 with a notice.

    Statistical guessers garble short files, so none is used.
    """
    data = read_bytes(path)
    known = encoding or next((name for mark, name in MARKS.items() if data.startswith(mark)), None)
    if not known and b"\0" in data[:8]:
        raise InputError(f"{path}: is not plain text, or is UTF-16 with no mark. Save it as UTF-8.")
    try:
        try:
            return data.decode(known or "utf-8").lstrip("\ufeff")
        except UnicodeDecodeError:
            if known:
                raise
            text = data.decode("cp1252")
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: is not valid {known or 'UTF-8'} text. Save the file as UTF-8."
        ) from None
    log.warning(f"{path} is not UTF-8, so it was read as Windows-1252. Check its accented letters.")
    return text


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` once it is whole, so a failure loses nothing."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        if error.errno in NO_ROOM:
            raise CannotWrite(f"{path}: cannot be written ({error.strerror}).") from None
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). "
            "Close any program that has it open, or choose another place."
        ) from None
