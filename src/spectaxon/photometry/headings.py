"""What a heading such as `g-r`, `gmag`, `B-V`, `e_g-r` or `g_err` says."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

USUAL_BANDS = ("ks", "rc", "ic", *"ugrizywbvjhksxp")
SYSTEM_WORDS = "sdss|lsst|rubin|pan-?starrs|ps1|2mass|bessell|johnson|ecas"

_ERROR_WORD = r"err(?:or)?|sigma|sig|unc(?:ertainty)?|std|sd(?!ss)|σ|±|\+/?-"
_ERROR = re.compile(
    rf"^(?:{_ERROR_WORD}|e(?=[_ (])|[ed](?=[a-z]-[a-z]))|(?:{_ERROR_WORD}|[_ ]e)(?=$|[_ ])", re.I
)
_MAGNITUDE = re.compile(r"magnitudes?|m?mag|^m_", re.I)
_FILLER = re.compile(
    r"colou?r|index|mean|median|psf|petro|model|aper|ap(?=mag)|kron|(?<![a-z])(?:ab|vega)(?![a-z])", re.I
)
_SYSTEM = re.compile(SYSTEM_WORDS, re.I)


@dataclass(frozen=True)
class Heading:
    """A magnitude (one band) or a colour (two), or the error of one. A bare `err` has no band."""

    bands: tuple[str, ...]
    is_error: bool
    is_plain: bool  # it might be something else: `i` is an inclination too, and `H` an absolute magnitude
    system: str = ""  # as the heading spells it
    scale: float = 1.0  # to magnitudes


@lru_cache(4096)
def parse_heading(text: str, own_bands: tuple[str, ...] = ()) -> Heading | None:
    """None unless the heading is about the usual bands or `own_bands`. Their letter case is kept."""
    text = re.sub("[−–—]", "-", text[:100].strip())
    known = {band.lower() for band in (*USUAL_BANDS, *own_bands)}
    if bands := _bands(text, known):  # first, since an own band's name may hold any of the words below
        return Heading(bands, is_error=False, is_plain=not re.search("[-_]", text) or len(bands) == 1)
    rest, errors = _ERROR.subn(" ", text)
    if bands := _bands(rest, known):
        return Heading(bands, is_error=True, is_plain=False)
    system = _SYSTEM.search(rest)
    rest, magnitudes = _MAGNITUDE.subn(" ", _FILLER.sub(" ", _SYSTEM.sub(" ", rest)))
    rest, more_errors = _ERROR.subn(" ", rest.strip(" _()[]"))
    is_error, bands = errors + more_errors > 0, _bands(rest, known)
    if not bands and not (is_error and not rest.strip(" _()[]")):
        return None
    is_plain = len(bands) == 1 and not (magnitudes or system)
    scale = 1e-3 if re.search(r"(?i)(?<![a-z])mmag", text) else 1.0
    return Heading(bands, is_error, is_plain, system[0] if system else "", scale)


def heads_photometry(cells: Sequence[str], own_bands: tuple[str, ...] = ()) -> bool:
    """Whether these are the headings of a colour, or of two magnitudes or more."""
    headings = [parse_heading(cell, own_bands) for cell in cells]
    values = [heading for heading in headings if heading and not heading.is_error]
    stated = [heading for heading in values if not heading.is_plain]
    letters = {heading.bands[0] for heading in values}
    return sum(len(heading.bands) for heading in stated) > 1 or len(letters) > (1 if own_bands else 2)


def _bands(text: str, known: Collection[str]) -> tuple[str, ...]:
    text = re.sub(r"[()\[\]'′*]", " ", text).strip(" _")
    if text.lower() in known:
        return (text,)
    for cut in re.finditer(r"[ _]*(?:minus|[-_ ])[ _]*|(?<=^.)m?(?=.$)", text):
        pair = text[: cut.start()], text[cut.end() :]
        is_colour = pair[0] != pair[1] and all(band.lower() in known for band in pair)
        # Two letters side by side are a colour only if they are neighbours: pV is an albedo.
        if is_colour and (cut[0] or text in "ugrizy UBVRI VI JHK" or text in ("gi", "gz", "rz")):
            return pair if text.lower() != "p_v" else ()
    return ()
