"""The labels that suggest a row of totals or statistics. A label alone proves nothing."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

# Each statistic with its labels, in lower case and without punctuation.
SPELLINGS = {
    "sum": "total, totals, subtotal, subtotals, sub total, grand total, sum, sums, all, overall,"
    " summe, gesamt, gesamtsumme, gesamtergebnis, zwischensumme, insgesamt, somme, total général,"
    " sous total, totaux, totale, totaal, suma, итого, итог, всего, 合计, 合計, σ, ∑",
    "mean": "mean, means, grand mean, mean value, average, averages, avg, all, overall, moyenne,"
    " mittelwert, durchschnitt, promedio, media, média, gemiddelde, среднее",
    "median": "median, médiane, mediana",
    "standard deviation": "sd, s d, std, stdev, stddev, std dev, st dev, std deviation,"
    " standard deviation, écart type, ecart type, standardabweichung, σ",
    "standard error": "se, s e, sem, stderr, std err, std error, standard error",
    "relative deviation": "rsd, cv",
    "variance": "var, variance, varianz",
    "minimum": "min, minimum",
    "maximum": "max, maximum",
    "range": "range",
    "count": "n, count, anzahl",
}
STATISTICS: dict[str, list[str]] = {}
for statistic, spellings in SPELLINGS.items():
    for spelling in spellings.split(", "):
        STATISTICS.setdefault(spelling, []).append(statistic)
# Every label holds one of these words.
KEY_WORDS = frozenset(spelling.split()[-1].encode() for spelling in STATISTICS)
LEADING = frozenset(["total", "totals", "subtotal", "sum", "summe", "mean", "average", "avg"])
LAST_ROWS = 3  # that may be a total with no label, as a mean and a spread may follow it
LONGEST = 80  # characters in a label

NUMERIC = b"0123456789"
WORDS_ONLY = bytes(
    ord(chr(byte).lower() if chr(byte).isalpha() else " ") if byte < 128 else byte
    for byte in range(256)
)


class Label(NamedTuple):
    """What the labels of a series share: "Store 1 Total" and "Store 2 Total" are one Label."""

    word: str
    place: str = "whole"  # or "end" (East Total), "phrase" (Total for East), "start" (Total East)

    @property
    def statistics(self) -> list[str]:
        return STATISTICS.get(self.word, ["sum"])


BLANK = Label("", "start")  # an empty cell among labels


@lru_cache(maxsize=4096)
def label_in(cell: str) -> Label | None:
    """
    >>> label_in("Std. Dev. (n=5)"), label_in("Store 1 Total"), label_in("Standard 3")
    (Label(word='std dev', place='whole'), Label(word='total', place='end'), None)
    """
    if len(cell) > LONGEST:
        return None
    words = re.findall(r"[^\W\d_]+|∑", re.sub(r"(?<=.)\(.*\)", "", cell.lower()))
    if " ".join(words) in STATISTICS:
        return Label(" ".join(words))
    for ending in " ".join(words[-2:]), " ".join(words[-1:]):
        if ending in STATISTICS and len(ending) > 1:
            return Label(ending, "end")
    if not words or words[0] not in LEADING:
        return None
    return Label(words[0], "phrase" if words[1] in ("for", "of") else "start")


def labels_among(text: str, delimiter: str) -> set[Label]:
    """The labels that this text may hold, found without reading its rows."""
    # Without their digits, most lines are alike.
    letters = b"\n".join(set(text.encode().translate(None, NUMERIC).split(b"\n")))
    if letters.isascii() and KEY_WORDS.isdisjoint(letters.translate(WORDS_ONLY).split()):
        return set()
    cells = set(letters.decode().replace(delimiter, "\n").split("\n"))
    return set(filter(None, map(label_in, cells)))
