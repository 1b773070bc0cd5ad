"""Where, when and with what a spectrum was taken, by its FITS header."""

import math
import re

from spectaxon.io.fits import Header
from spectaxon.spectrum import Origin

RA_KEYS = ("RA_TARG", "PLUG_RA", "RA_OBJ", "RAOBJ", "RA_DEG", "OBJRA", "RA")
DEC_KEYS = ("DEC_TARG", "PLUG_DEC", "DEC_OBJ", "DECOBJ", "DEC_DEG", "OBJDEC", "DEC")


def origin_in(header: Header, *, of_one_object: bool) -> Origin:
    """With several objects, the header's position is only the telescope's, and is left out."""
    ra = dec = math.nan
    for ra_key, dec_key in zip(RA_KEYS, DEC_KEYS, strict=True):
        if of_one_object and ra_key in header:
            ra, dec = position(header.text(ra_key), header.text(dec_key))
            break
    date = iso_date(header.text("DATE-OBS", "TDATEOBS", "DATE_OBS"), header.text("TIME-OBS", "TTIMEOBS"))
    instrument = " ".join(dict.fromkeys([header.text("TELESCOP"), header.text("INSTRUME")])).strip()
    return Origin(ra, dec, date, instrument)


def position(ra: object, dec: object) -> tuple[float, float]:
    """In degrees, from degrees or from hours, minutes and seconds. NaN unless both make sense."""
    angles = []
    for text, first_unit in ((str(ra), 15), (str(dec), 1)):
        try:
            parts = [abs(float(part)) for part in re.split(r"[: hdms]+", text.strip(" s"))]
        except ValueError:
            return math.nan, math.nan
        size = sum(part / 60**i for i, part in enumerate(parts)) * (first_unit if len(parts) > 1 else 1)
        angles.append(-size if text.strip().startswith("-") else size)
    is_sound = 0 <= angles[0] < 360 and abs(angles[1]) <= 90 and any(angles)
    return (angles[0], angles[1]) if is_sound else (math.nan, math.nan)


def iso_date(date: str, time: str = "") -> str:
    """From ISO's form, or FITS's old DD/MM/YY, which stands for 19YY. Empty for any other."""
    if old := re.fullmatch(r"(\d\d)/(\d\d)/(\d\d)", date):
        date = f"19{old[3]}-{old[2]}-{old[1]}"
    if not re.fullmatch(r"\d{4}-\d\d-\d\d(T[\d:.]+)?", date):
        return ""
    return f"{date}T{time}" if "T" not in date and re.fullmatch(r"\d\d:\d\d:[\d.]+", time) else date
