"""One name for each class, however people spell it."""

import re
import unicodedata

_SEPARATORS = re.compile(r"[\s_\-\u2010-\u2015\u200b.,/]+")
_SPELLINGS = {
    "car_crash": r"(car|vehicle|traffic)?(crash(es|ing)?|collisions?)|(car|traffic)accidents?",
    "tire_skid": r"(t[iy]res?|car)?skid(s|ding)?|t[iy]res?(squeal(s|ing)?|screech(es|ing)?)"
    r"|(skidding|squealing|screeching)t[iy]res?",
    "gunshot": r"gunshots?(gunfire)?|gunfire",
    "explosion": r"explosions?",
    "glass_break": r"glass(break(s|ing|age)?|shatter(s|ing)?)|(breaking|broken|shattering)glass",
    "scream": r"scream(s|ing)?",
}
_KNOWN = re.compile("|".join(f"(?P<{label}>{pattern})" for label, pattern in _SPELLINGS.items()))


def canonical_label(text: str) -> str:
    """The shipped class that `text` names, or else `text` itself without padding."""
    known = _KNOWN.fullmatch(_key(text))
    return (known and known.lastgroup) or text.strip()


class Vocabulary:
    """Gives labels that differ only in case or separators the spelling that it met first."""

    def __init__(self) -> None:
        self._by_text: dict[str, str] = {}
        self._by_key: dict[str, str] = {}

    def __len__(self) -> int:
        return len(self._by_key)

    def label(self, text: str) -> str:
        if text not in self._by_text:
            label = canonical_label(text)
            self._by_text[text] = self._by_key.setdefault(_key(label), label)
        return self._by_text[text]


def _key(text: str) -> str:
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", text).casefold())
