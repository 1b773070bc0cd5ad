"""From tables of colours or magnitudes to the result table."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table

from spectaxon.classifier.descriptions import described
from spectaxon.classifier.results import add_cautions, to_table
from spectaxon.classifier.shipped import check_device
from spectaxon.colours.population import KNOTS, Population
from spectaxon.colours.posterior import Posterior, is_inside, posterior
from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import Columns, plain
from spectaxon.io.objects import albedos, object_names
from spectaxon.models.heads.head import ResultColumns
from spectaxon.photometry.filters import OWN, Filter, find_filters
from spectaxon.photometry.measured import Photometry
from spectaxon.photometry.tables import columns_of, read_columns
from spectaxon.storage import bundled

DEFAULT_TAXONOMY = "mahlke"
MAX_MEASUREMENTS = 64
MAX_ALBEDO = 1.5
UNLIKE = "unlike any asteroid: check --filters, and that the Sun's colours are still in the values"


def classify_colours(
    source: Any,
    filters: str | Sequence[str | os.PathLike[str]] | None = None,
    *,
    solar_colours: Mapping[str, float] | None = None,
    taxonomy: str | None = None,
    all_classes: bool = False,
    device: str = "cpu",
) -> Table:
    """A row per asteroid, from a file, a list of files, a table, a data frame or a dict of columns.

    `filters` names systems ("sdss", or "sdss,2mass") or the files of response curves. `solar_colours`, such
    as `{"g-r": 0.44}`, beat the published ones.
    """
    population = shipped_population(taxonomy or DEFAULT_TAXONOMY).to(check_device(device))
    named = filters.split(",") if isinstance(filters, str) else filters or []
    chosen = list(dict.fromkeys(each for text in named for each in find_filters(os.fspath(text))))
    own = tuple(each.band for each in chosen if each.system == OWN)

    def classified(columns: Columns, file: str) -> ResultColumns:
        found = colour_columns(population, columns, chosen, solar_colours or {}, all_classes=all_classes)
        rows = np.arange(len(found["flags"]))
        names = np.array(object_names(columns, rows, Path(file).stem or "table"), object)
        return {"name": names, "file": np.full(len(rows), file, object)} | found

    if not isinstance(source, str | os.PathLike | list | tuple):
        return described(to_table([classified(columns_of(source, own), "")]), {})
    parts = []
    for path in source if isinstance(source, list | tuple) else [source]:
        if not isinstance(path, str | os.PathLike):
            raise SpectaxonError("colours need headings: give a file, a table or a dict of columns")
        try:
            parts.append(classified(read_columns(Path(path), own), str(path)))
        except SpectaxonError as error:
            raise SpectaxonError(f"{path}: {error}") from None
    if not parts:
        raise SpectaxonError("no files were given")
    return described(to_table(parts), {})


@cache
def shipped_population(taxonomy: str) -> Population:
    """The classes that come with the package, by their taxonomy's keyword."""
    paths = {path.stem: path for path in sorted((bundled("checkpoints") / "colours").glob("*.pt"))}
    keyword = plain(taxonomy).replace("bus_demeo", "demeo")
    if keyword not in paths:
        raise SpectaxonError(f"colours have no taxonomy '{taxonomy}': choose from {', '.join(paths)}")
    return Population.load(paths[keyword])


def colour_columns(
    population: Population,
    columns: Columns,
    filters: list[Filter],
    solar_colours: Mapping[str, float],
    *,
    all_classes: bool = False,
) -> ResultColumns:
    """The result's columns after `name` and `file`."""
    everything = Photometry.of(columns, filters, solar_colours)
    photometry = replace(everything, measured=list(filter(is_inside, everything.measured)))
    span = f"{KNOTS[0] / 1e4:g}-{KNOTS[-1] / 1e4:g} µm"
    if not photometry.measured:
        raise SpectaxonError(f"every band lies beyond {span}, where the classes are known")
    if len(photometry.measured) > MAX_MEASUREMENTS:
        raise SpectaxonError(f"more than the limit of {MAX_MEASUREMENTS} bands: classify them as spectra")
    albedo = np.broadcast_to(albedos(columns), photometry.measured[0].values.shape)
    impossible = albedo > MAX_ALBEDO
    albedo = np.where(impossible, np.nan, albedo)
    found = posterior(population, photometry, albedo)

    cautions = {f"an albedo above {MAX_ALBEDO} was left out": impossible}
    for one in everything.measured:
        if not is_inside(one):
            cautions[f"{one.heading} was left out: it reaches beyond {span}"] = np.isfinite(one.values)
    for heading in everything.ignored:
        cautions[f"{heading} was left out: it is not in these filters"] = np.ones(len(albedo), bool)
    flags = np.full(len(albedo), "", object)
    add_cautions(flags, cautions)
    unlike = ~(found.chi2 < _chi2_limit(found.colours + np.isfinite(albedo))) | (found.stranger > 0.5)
    flags[unlike] = UNLIKE
    flags[found.colours == 0] = "coverage: needs a colour, or two magnitudes"

    answered = ~unlike & (found.colours > 0)
    answers = _answers(population, found, albedo, all_classes)
    for values in answers.values():
        values[~answered] = np.nan if values.dtype.kind == "f" else ""
    measured = np.mean([np.isfinite(one.values) for one in photometry.measured], 0, dtype="f4")
    taxonomy = np.full(len(albedo), population.taxonomy.name)
    return answers | {"taxonomy": taxonomy, "coverage": measured, "flags": flags}


def _chi2_limit(count: np.ndarray) -> np.ndarray:
    """Hardly any real asteroid lies further from its nearest component."""
    return 12 + 7 * count


def _answers(
    population: Population, found: Posterior, albedo: np.ndarray, all_classes: bool
) -> ResultColumns:
    """The likeliest complex, and the likeliest class within it."""
    taxonomy, probability = population.taxonomy, found.probability
    classes, unknown = np.array(taxonomy.classes), np.isnan(albedo)
    for name, coarser in taxonomy.fallbacks.get("albedo", {}).items():
        moved = probability[:, taxonomy.classes.index(name)] * unknown
        probability[:, taxonomy.classes.index(coarser)] += moved
        probability[:, taxonomy.classes.index(name)] -= moved
    complexes, complex_of = np.unique(taxonomy.complex_of, return_inverse=True)
    by_complex = probability @ np.eye(len(complexes), dtype="f4")[complex_of]
    best_complex = by_complex.argmax(1)
    best = np.where(complex_of == best_complex[:, None], probability, -1).argmax(1)
    rows = np.arange(len(best))
    answers = {
        "complex": complexes[best_complex],
        "complex_probability": by_complex[rows, best_complex].clip(max=1),
        "class": taxonomy.split_by_albedo(classes[best], albedo),
        "probability": probability[rows, best].clip(max=1),
    }
    by_complex[rows, best_complex] = -1
    answers["complex_2"] = complexes[by_complex.argmax(1)]
    answers["complex_probability_2"] = by_complex.max(1)
    if all_classes:
        answers |= {f"probability_{name}": probability[:, i] for i, name in enumerate(classes)}
    return answers
