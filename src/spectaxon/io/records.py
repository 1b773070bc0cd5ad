"""A text table with a row per object under a header, in which any cell may be empty."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.cells import COMMENT, SEPARATORS, is_missing, is_number, split, to_lines, to_numbers

HEADER_LINES = 500
BLOCK_ROWS = 50_000

_RULE = re.compile(r"[-=+|: \t]*[-=]{2}[-=+|: \t]*")


@dataclass(frozen=True)
class Records:
    """The `lines` of a file, of which `lines[header]` holds the `headings`."""

    lines: list[str]
    header: int
    separator: str
    headings: list[str]

    @classmethod
    def find(cls, text: str, is_header: Callable[[list[str]], bool]) -> "Records | None":
        """The table under the last line that `is_header` before the first numbers, if there is one."""
        lines, found = to_lines(unicodedata.normalize("NFKC", text)), None
        for index, line in enumerate(lines[:HEADER_LINES]):
            if found and line.lstrip()[:1] not in COMMENT and found._holds_numbers(line):
                break
            line = line.strip(" ").lstrip(COMMENT)
            for separator in SEPARATORS:
                if separator == " ":  # a unit in brackets belongs to the heading before it
                    line = re.sub(r"\s+(?=[(\[]m?mag[)\]])", "", line)
                cells = next(split([line], separator))
                if (separator in line or separator == " ") and is_header(cells):
                    found = cls(lines, index, separator, cells)
                    break
        return found

    def columns(self, numbers: list[int], texts: list[int]) -> dict[int, np.ndarray]:
        """The columns at the positions `numbers` as floats, NaN where missing, and those at `texts`."""
        parts: dict[int, list[np.ndarray]] = {position: [] for position in numbers + texts}
        for rows, line_numbers in self._blocks(numbers, texts):
            cells = list(zip(*rows, strict=True))
            for position in numbers:
                parts[position].append(to_numbers(cells[position], line_numbers))
            for position in texts:
                parts[position].append(np.array([cell.strip() for cell in cells[position]], object))
        if not parts[numbers[0]]:
            raise SpectaxonError("the table has no rows")
        return {position: np.concatenate(part) for position, part in parts.items()}

    def heads_rows(self) -> bool:
        """Whether the next line that is no comment has a cell per heading, and no heading is a number."""
        below = [line for line in self.lines[self.header + 1 :] if line.lstrip(" \t,;")[:1] not in COMMENT]
        row = next(split(below, self.separator), [])
        is_wide_enough = len(row) >= len(self.headings) - (self.separator != " ")
        return is_wide_enough and not any(map(is_number, self.headings))

    def _holds_numbers(self, line: str) -> bool:
        return any(map(is_number, next(split([line], self.separator))))

    def _blocks(self, numbers: list[int], texts: list[int]) -> Iterator[tuple[list[list[str]], list[int]]]:
        delimiter, width = self.separator.strip(" ") or None, len(self.headings)
        for start in range(self.header + 1, len(self.lines), BLOCK_ROWS):
            rows, line_numbers = [], []
            for number, line in enumerate(self.lines[start : start + BLOCK_ROWS], start + 1):
                row = line.split(delimiter)
                if len(row) != width or not row[numbers[0]][-1:].isdigit() or '"' in line or "#" in line:
                    row = self._mended(line, number, numbers, texts)
                if row:
                    rows.append(row)
                    line_numbers.append(number)
            if rows:
                yield rows, line_numbers

    def _mended(self, line: str, number: int, numbers: list[int], texts: list[int]) -> list[str]:
        """A cell per heading; or none for an empty line, a comment, a row of units or the header again."""
        if line.lstrip(" \t,;|")[:1] in COMMENT or _RULE.fullmatch(line):
            return []
        row = next(split([re.split(r"\s#(?![A-Z])", line, maxsplit=1)[0]], self.separator))
        extra = len(row) - len(self.headings)
        if self.separator == " " and extra > 0 and texts:  # a name with spaces in it
            name = slice(texts[-1], texts[-1] + extra + 1)
            row[name] = [" ".join(row[name])]
            extra = 0
        if not any(map(is_number, row)) and not self._is_unmeasured(row, numbers):
            return []
        if any(row[len(self.headings) :]) or (extra < 0 and self.separator == " "):
            if not any(is_number(cell) for cell in row[1:]):
                return []
            raise SpectaxonError(
                f"line {number} has {len(row)} cells under {len(self.headings)} headings: "
                "separate them with commas, and use decimal points"
            )
        return (row + [""] * len(self.headings))[: len(self.headings)]

    def _is_unmeasured(self, row: list[str], numbers: list[int]) -> bool:
        """Whether a row without numbers is an object's, and no note."""
        is_named = len(row) == len(self.headings) and not all(map(is_missing, row))
        return is_named and all(is_missing(row[position]) for position in numbers)
