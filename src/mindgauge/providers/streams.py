"""Server-sent events, and the time to a stream's first visible word."""

import re
from collections.abc import Iterable, Iterator

LINE_END = re.compile(rb"\r\n|\n|\r(?!\Z)")  # A last CR may be half of a CRLF.


class Events:
    """Cuts bytes into the data of events, wherever the network happened to split them."""

    def __init__(self) -> None:
        self._unfinished = bytearray()
        self._data: list[bytes] = []

    def feed(self, chunk: bytes) -> Iterator[str]:
        self._unfinished += chunk
        if b"\n" not in chunk and b"\r" not in chunk:
            return
        *lines, rest = LINE_END.split(bytes(self._unfinished))
        self._unfinished = bytearray(rest)
        for line in lines:
            name, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
            if name == b"data":
                self._data.append(value.removeprefix(b" "))
            elif not line and self._data:
                yield b"\n".join(self._data).decode(errors="replace")
                self._data = []


def first_visible(pieces: Iterable[tuple[float, str]]) -> float | None:
    """Return the time of the piece that starts the answer, after any reasoning and blank space."""
    pieces = list(pieces)
    text = "".join(piece for _, piece in pieces)
    unseen = len(text) - len(text.rpartition("</think>")[2].lstrip())
    for seconds, piece in pieces:
        unseen -= len(piece)
        if unseen < 0:
            return seconds
    return None
