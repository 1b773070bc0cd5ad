"""Each augmentation does to spectra, and to their labels, what it says."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter1d

from spectaxon.data import loaders
from spectaxon.data.augment.augmentation import STEPS, Augmentation
from spectaxon.data.augment.impostors import KINDS
from spectaxon.data.augment.mixing import fill_rare_classes
from spectaxon.data.examples import Examples
from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.heads.no_class import NoClass
from spectaxon.models.heads.numeric import Numeric
from spectaxon.models.heads.ordered import Ordered
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.reddening import seaton
from spectaxon.training.build import build
from spectaxon.training.config import compose
from spectaxon.training.run import load_dataset

AXIS = torch.arange(1250.0, 3250, 10)
MK = Ordered(name="class", taxonomy=compose().taxonomy.build())
HEADS = {"class": MK, "no_class": NoClass(), "ebv": Numeric(name="ebv")}
RECIPES = [
    compose(f"recipe={name}").augment.steps
    for name in ("ultraviolet", "optical", "asteroids", "gaia_dr3", "infrared", "mahlke")
]
OPTIONS = {name: options for steps in RECIPES for name, options in steps.items() if options} | RECIPES[0]
OPTIONS["hide"] = {"ranges": [[1800, 1900]], "chance": 0.5}
OPTIONS["stronger"] = {"most": 2, "chance": 0.5}
OPTIONS["fainter"] = OPTIONS["fainter"] | {"bias": [0] * len(AXIS)}


def examples(flux=1.0, types=("B5",), count=2000):
    flux = torch.as_tensor(flux).expand(count, len(AXIS)).clone()
    batch = Batch(AXIS, flux, torch.ones_like(flux, dtype=torch.bool), torch.full_like(flux, 0.01))
    shares = MK.encode(np.resize(types, count))
    return Examples(
        batch, {"class": shares, "no_class": torch.zeros(count), "ebv": torch.zeros(count)}, HEADS
    )


def apply(step, given, seed=0, **options):
    return Augmentation(None, copies=1, least_per_class=0, steps={step: options})(given, [seed])


@pytest.mark.parametrize(
    "step", [step for step in STEPS if step not in ("albedo", "other_telescope", "doppler", "sky_and_disc")]
)
def test_a_step_follows_its_seed_leaves_its_input_and_never_unmasks(step):
    given = examples(torch.rand(60, len(AXIS)) + 0.5, ("B0", "B3", "A0"), 60)
    given = given.with_flux(given.batch.flux, given.batch.good & (AXIS > 1400))
    before = given.batch.flux.clone()
    first, again, other = (apply(step, given, seed, **OPTIONS[step]).batch for seed in (0, 0, 1))
    assert torch.equal(first.flux, again.flux) and not torch.equal(first.flux, other.flux)
    assert torch.equal(given.batch.flux, before) and first.flux.isfinite().all()
    assert not first.good[:, AXIS <= 1400].any() and not first.flux[~first.good].any()


def test_reddening_is_seatons_law_at_the_labelled_excess():
    done = apply("redden", examples(), most=1.0, law_scatter=0.0)
    ebv = done.targets["ebv"]
    torch.testing.assert_close(-2.5 * done.batch.flux.log10(), ebv[:, None] * seaton(AXIS), atol=1e-4, rtol=0)
    assert 0.9 < ebv.max() < 1.02 and ebv.median() < 0.2


def test_a_flux_per_frequency_teaches_only_that():
    given = examples()
    given = replace(given, targets=given.targets | {"per_frequency": torch.full((2000,), torch.nan)})
    done = apply("per_frequency", given, chance=0.25)
    chosen = done.targets["per_frequency"] == 1
    torch.testing.assert_close(done.batch.flux[chosen][0], (AXIS / AXIS[-1]) ** 2)
    assert (
        float(chosen.float().mean()) == pytest.approx(0.25, abs=0.03)
        and (done.batch.flux[~chosen] == 1).all()
    )
    assert not done.targets["class"][chosen].any() and done.targets["class"][~chosen].any(1).all()


def test_a_blend_moves_the_spectrum_and_the_label_alike():
    types = torch.tensor([10.0, 14.0]).repeat(1000)
    given = examples((types / 4).exp()[:, None], ("B0", "B4"))
    done = apply("blend", given, chance=1.0, candidates=3, beyond=0.3)
    label = MK.position(done.targets["class"])
    torch.testing.assert_close(4 * done.batch.flux[:, 0].log(), label, atol=1e-3, rtol=0)
    assert label.min() < 9 and ((label > 11) & (label < 13)).any() and (done.targets["class"] >= 0).all()


def test_impostors_of_every_kind_have_no_class():
    done = apply("impostors", examples(count=100), **dict.fromkeys(KINDS, 0.1))
    added = done.targets["no_class"] == 1
    assert added.tolist() == [False] * 100 + [True] * 10 * len(KINDS)
    assert not done.targets["class"][added].any() and done.targets["ebv"][added].isnan().all()


def test_a_tilt_and_a_step_have_their_stated_shapes():
    tilted = apply("tilt", examples(), amplitudes=[0.05]).batch.flux.log()
    assert float(tilted[:, 0].std()) == pytest.approx(0.05, rel=0.1)
    torch.testing.assert_close(tilted[:, -1], -tilted[:, 0])
    stepped = apply("step", examples(), at=(1700, 2000), size=0.1).batch.flux
    jumps = stepped.diff() != 0
    assert jumps.sum(1).max() == 1 and not jumps[:, (AXIS[1:] <= 1700) | (AXIS[1:] > 2000)].any()


def test_contrast_scales_lines_and_a_shift_moves_them():
    line = 1 - 0.3 * torch.exp(-0.5 * ((AXIS - 2000) / 20) ** 2)
    changed = apply("contrast", examples(line), width=12, scatter=0.3).batch.flux
    assert (changed[:, -1] - 1).abs().max() < 1e-4 and changed[:, 75].std() > 0.05
    depth = 1 - apply("shift", examples(line), scatter=0.2).batch.flux
    centre = (depth * AXIS).sum(1) / depth.sum(1)
    assert float(centre.std()) == pytest.approx(0.2 * 10, rel=0.1)


def test_a_blur_is_a_gaussian_no_wider_than_stated():
    line = 1 + torch.exp(-0.5 * ((AXIS - 2000) / 20) ** 2)
    peaks = apply("blur", examples(line), most=3, chance=1.0).batch.flux[:, 75]
    assert (float(peaks.min()), float(peaks.max())) == pytest.approx(
        (gaussian_filter1d(line, 3)[75], 2), abs=0.01
    )


def test_noise_and_background_have_their_stated_levels():
    noise = apply("noise", examples(), level=(0.1, 0.1), chance=0.5).batch.flux - 1
    touched = noise.abs().sum(1) > 0
    assert float(touched.float().mean()) == pytest.approx(0.5, abs=0.05)
    assert float(noise[touched].std(1).median()) == pytest.approx(0.11, rel=0.15)
    offset = apply("background", examples(3.0), level=(0.01, 0.01)).batch.flux - 3
    assert float(offset.mean(1).std()) == pytest.approx(0.03, rel=0.1)


def test_a_fainter_spectrum_states_the_noise_that_it_gained():
    done = apply(
        "fainter", examples(), level=(0.1, 0.1), chance=1.0, bias=[0] * len(AXIS), unstated=0.0
    ).batch
    torch.testing.assert_close(done.error, torch.full_like(done.error, float(np.hypot(0.1, 0.01))))
    assert float(done.flux.std()) == pytest.approx(0.09, rel=0.05)


def test_cuts_and_gaps_mask_what_they_state():
    cut = apply("cut", examples(), ranges=[[1500, 2000]], chance=1.0, jitter=0).batch.good
    assert (cut == ((AXIS >= 1500) & (AXIS <= 2000))).all()
    lost = (~apply("gaps", examples(), count=1, longest=0.3, chance=1.0).batch.good).float().mean(1)
    assert 0.2 < lost.max() <= 0.305


def asteroids(taxonomy, label, **about):
    head = Categorical(name="class", taxonomy=compose(f"taxonomy={taxonomy}").taxonomy.build())
    batch = replace(examples().batch, about={key: torch.full((2000,), value) for key, value in about.items()})
    return Examples(batch, {"class": head.encode(np.full(2000, label))}, {"class": head})


def test_without_its_albedo_an_m_type_is_an_x_type():
    done = apply("albedo", asteroids("mahlke", "M", log_albedo=-0.8), scatter=0.05, unknown=0.3)
    albedo, classes = done.batch.about["log_albedo"], np.array(done.main_head.taxonomy.classes)
    assert classes[done.targets["class"].argmax(1)].tolist() == np.where(albedo.isnan(), "X", "M").tolist()
    assert (float(albedo.isnan().float().mean()), np.nanstd(albedo)) == pytest.approx((0.3, 0.05), rel=0.1)


def test_another_telescopes_spectrum_is_tilted_and_less_sure_within_its_complex():
    done = apply(
        "other_telescope", asteroids("bus", "L", at_home=1.0), amplitudes=[0.02], doubt=0.4, chance=0.5
    )
    away, index = done.batch.about["at_home"] == 0, done.main_head.taxonomy.classes.index
    assert (done.batch.flux[~away] == 1).all() and (done.batch.flux[away, 0] != 1).all()
    assert done.targets["class"][away][0, [index("L"), index("Ld")]].tolist() == pytest.approx([0.8, 0.2])


def test_a_rare_class_is_filled_from_the_most_similar_by_the_ratio_of_the_means():
    means = 1 + torch.tensor([0.0, 0.5, 0.6])[:, None] * torch.linspace(0, 1, len(AXIS))
    own = torch.tensor([0, 0, 1, 1])
    given = examples(means[own] * torch.tensor([[1.0], [1.1], [1.2], [1.3]]), count=4)
    given = replace(given, targets={"class": torch.eye(3)[own]})
    filled = fill_rare_classes(given, Batch(AXIS, means, means > 0), least=2)
    assert filled.targets["class"].argmax(1).tolist() == [0, 0, 1, 1, 2, 2]
    torch.testing.assert_close(filled.batch.flux[4:], means[2] * torch.tensor([[1.2], [1.3]]))


@pytest.mark.parametrize("round_values", [2**21, 20_000])
def test_an_epoch_has_as_many_batches_as_it_says_in_any_number_of_rounds(monkeypatch, round_values):
    monkeypatch.setattr(loaders, "ROUND_VALUES", round_values)
    config = compose("recipe=stars", "augment.copies=5", "model.batch_size=50")
    loader = build(config, load_dataset(config), torch.device("cpu"))[1].train_dataloader()
    first, second = list(loader), list(loader)
    assert len(first) == len(second) == len(loader) and not torch.equal(first[0].values, second[0].values)
    real = sum(int((batch.targets["no_class"] == 0).sum()) for batch in first)
    assert 0.75 * 5 * 64 < real <= 5 * 64


def in_the_optical(flux_at):
    axis = torch.arange(3600.0, 7400, 5)
    flux = flux_at(axis).expand(500, -1).clone()
    return axis, Examples(
        Batch(axis, flux, torch.ones_like(flux, dtype=torch.bool)), {"no_class": torch.zeros(500)}, HEADS
    )


def test_a_doppler_shift_moves_a_line_by_up_to_its_velocity():
    axis, given = in_the_optical(lambda axis: (-0.5 * ((axis - 6000) / 10) ** 2).exp())
    flux = apply("doppler", given, most=500).batch.flux
    velocity = 299_792 * ((flux * axis).sum(1) / flux.sum(1) / 6000 - 1)
    assert -505 < velocity.min() < -400 and 400 < velocity.max() < 505 + 83


def test_the_sky_absorbs_and_a_disc_emits_only_in_their_own_lines():
    axis, given = in_the_optical(torch.ones_like)
    flux = apply("sky_and_disc", given, telluric=1, emission=1).batch.flux
    assert (flux[:, axis == 6565] > 1.1).all() and flux[:, axis == 6880].mean() < 0.9
    assert torch.allclose(flux[:, axis == 5500], torch.ones(1))
