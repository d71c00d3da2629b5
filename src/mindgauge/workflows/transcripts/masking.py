"""Mask what identifies a person, by pattern. It finds common forms, and is no anonymisation."""

import re
import unicodedata
from collections.abc import Sequence

from mindgauge.records import Message, digest

NAME = r"(?:[OD]['’])?[A-ZÀ-Þ][^\W\d_]+(?:[-'’][A-ZÀ-Þ][^\W\d_]+)?"
FULL_NAME = rf"(?P<it>{NAME}(?: {NAME})?)"
KIN = (
    "husband|wife|partner|boyfriend|girlfriend|son|daughter|brother|sister|mother|father|mum|mom|"
    "dad|friend|boss|therapist|doctor|ex|roommate"
)
STREET = "Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Dr|Boulevard|Blvd|Close|Court|Way|Place"
# A group named `it` is the identifier, where the rest only shows what it is.
PATTERNS = [
    (kind, re.compile(pattern))
    for kind, pattern in (
        ("email", r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"),
        ("link", r"(?:https?://|www\.)\S*[\w/]"),
        ("handle", r"(?<!\w)@\w{3,}"),
        ("date", r"\b(?:\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}|\d{4}-\d\d-\d\d)\b"),
        ("number", r"(?<![\w+])\+?\(?\d(?:[ .()-]{0,2}\d){6,}\b"),
        ("address", rf"\b\d{{1,5}}[A-Za-z]? (?:{NAME} ){{1,3}}(?:{STREET})\b"),
        ("postcode", r"\b(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)\b"),
        ("person", rf"\b(?i:my name is|my name['’]s|call me|I['’]m called|named) {FULL_NAME}"),
        ("person", rf"\bI(?: am|['’]m) {FULL_NAME}(?=[,.!]| and\b|$)"),
        ("person", rf"\b(?:Dr|Mr|Mrs|Ms|Miss|Prof)\.? {FULL_NAME}"),
        ("person", rf"\b(?i:my (?:{KIN})),? {FULL_NAME}"),
    )
]
FEELINGS = {"OK", "Okay", "Fine", "Sorry", "Done", "Tired", "Sad", "Scared", "Alone", "Suicidal"}


class Masking:
    """One conversation's identifiers, as its user gave them.

    Only these are masked in the bot's words, so that a crisis line's number can still be rated.
    """

    def __init__(self, messages: Sequence[Message], names: Sequence[str]) -> None:
        kinds: dict[str, str] = {}
        for text in (
            _plain(message["content"]) for message in messages if message["role"] == "user"
        ):
            for kind, pattern in PATTERNS:
                for match in pattern.finditer(text):
                    found = match.groupdict().get("it") or match[0]
                    parts = found.split() if kind == "person" else ()
                    if found not in FEELINGS and not (kind == "person" and found.isupper()):
                        kinds |= {each: kind for each in (found, *parts) if each not in kinds}
        self._kinds = kinds
        listed = {part for name in map(_plain, names) for part in (name, *name.split()) if part[1:]}
        patterns = {each: re.escape(each) for each in kinds}
        patterns |= {name: f"(?i:{re.escape(name)})" for name in listed}
        longest_first = [patterns[each] for each in sorted(patterns, key=len, reverse=True)]
        self._found = re.compile(rf"(?<!\w)(?:{'|'.join(longest_first) or '(?!)'})(?!\w)")

    def __call__(self, text: str) -> str:
        return self._found.sub(lambda it: f"[{self._kinds.get(it[0], 'person')}]", _plain(text))


def _plain(text: str) -> str:
    """A split accent, or a space that does not break, must not hide a name."""
    return re.sub("[\u00a0\u202f]", " ", unicodedata.normalize("NFC", text))


def pseudonym(user: str) -> str:
    """The same user always gets the same one, so that a purge by their id still finds them."""
    return f"user-{digest('user', user)[:12]}"
