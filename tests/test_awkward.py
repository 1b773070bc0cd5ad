"""Small files that were once misread, through the real command, with the outcomes that their list gives."""

import csv
from pathlib import Path

import pytest

# The start of each row's class, or for a star its MK number, or else words of the reason for giving none.
OUTCOMES = {
    **dict.fromkeys(
        ["stacked_id.csv", "stacked_blocks.txt", "stacked_name_once.csv", "wide_prefixed.csv"], "CVS"
    ),
    "stacked_unnumbered.csv": "VCS",
    "wide_pairs.csv": "CV",
    "multispec_two_rows.fits": "VV",
    "albedo_pct.csv": "PPP",
    **dict.fromkeys(
        ["rescaled_placeholders.txt", "placeholder_errors.tab", "tabs_and_one_spaced_row.txt"], "V"
    ),
    **dict.fromkeys(["rows_wave_flux_error.fits", "iraf_four_bands.fits", "loglam_ivar.fits"], "V"),
    "two_stars.fits": [13, 21],
    **{name: [13] for name in ("echelle_orders_x1d.fits", "two_exposures_x1d.fits", "qual_one_is_good.mrg")},
    **{name: [14] for name in ("fnu_mrt.txt", "fnu_cgs.csv", "fnu_nounit.csv", "fnu_control.csv")},
    **{name: [25] for name in ("ipac_jansky_a5.tbl", "unit_mjy_per_sr_a5.fits")},
    "preview_flags_in_column6.txt": [30],
    "folder_with_list": [13],
    "bandwidth_column.tab": ["--columns"],
    "abmag_no_header.dat": ["--flux-unit ABmag"],
    "vesta_magnitude.csv": ["magnitudes"],
    "10lac_normalised_optical.csv": ["absorption lines"],
    "A3V_ebv3.csv": ["reddening"],
    "arrays_in_csv_cells.csv": ["arrays"],
}


@pytest.mark.parametrize("name", OUTCOMES)
def test_an_awkward_file(cli, data, name):
    model = ["--taxonomy", "bus"] if name.startswith("10lac") else []
    cli("classify", data / "awkward" / name, *model, "-o", "out.csv")
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    for row, expected in zip(rows, OUTCOMES[name], strict=True):
        if isinstance(expected, int):
            assert float(row["subtype"]) == pytest.approx(expected, abs=max(2, float(row["subtype_err"])))
        elif len(expected) == 1:
            assert row["class"].startswith(expected)
        else:
            assert not row["class"] and expected in row["flags"]
