"""Hold our requests to the vendors' own types."""

from collections.abc import Iterable

from pydantic import TypeAdapter


def accepted_by(kind, body):
    """Whether an SDK's request type keeps all of a body. It drops any key that it does not know."""
    adapter = TypeAdapter(kind)
    return _plain(adapter.validate_python(body)) == body


def _plain(value):
    if isinstance(value, dict):
        return {name: _plain(entry) for name, entry in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(entry) for entry in value]  # The SDKs' lists are checked as they are read.
    return value
