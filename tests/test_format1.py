"""Checkpoints of format 1 keep their answers, and resume.

Release 0.1.0 wrote everything in `format1/`: three runs of 40 epochs on the simulated atlas, a shipped
model, and its answers for some simulated spectra. Never write them again with later code.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import spectaxon

FOLDER = Path(__file__).with_name("format1")
ANSWERS = json.loads((FOLDER / "answers.json").read_text("utf-8"))
RUNS = ["paper", "recipe", "refined"]
SHIPPED = ["bus-rms", "tholen-rms", "demeo-rms"]


def classify(model, objects):
    wavelength, *flux = np.load(FOLDER / "spectra.npz")[objects]
    return spectaxon.load(model).classify(wavelength, np.array(flux), wavelength_unit="angstrom")


def assert_answers(table, expected, tolerance=2e-4):
    for column, values in expected.items():
        if isinstance(values[0], str):
            assert table[column].tolist() == values, column
        else:
            np.testing.assert_allclose(table[column], np.array(values, float), atol=tolerance, err_msg=column)


@pytest.mark.parametrize("name", RUNS)
def test_a_runs_checkpoint_keeps_its_answers(name):
    assert_answers(classify(FOLDER / f"{name}.ckpt", "stars"), ANSWERS[name])


def test_a_copy_of_a_shipped_model_keeps_its_answers():
    assert_answers(classify(FOLDER / "tholen-rms.ckpt", "asteroids"), ANSWERS["tholen-rms"])


@pytest.mark.parametrize("name", SHIPPED)
def test_the_shipped_models_that_were_not_retrained_keep_their_answers(name):
    assert_answers(classify(name, "asteroids"), ANSWERS[name])


@pytest.mark.parametrize("name", ["paper", "refined"])
def test_a_run_resumes_to_the_answers_that_its_release_reached(train, name):
    folder = train("resumed", f"resume={FOLDER / name}.ckpt", "trainer.max_epochs=60")
    assert_answers(classify(folder, "stars"), ANSWERS[f"{name} resumed"], 1e-3)


def test_a_recipes_run_resumes(train):
    """Its random augmentation may differ between releases, so it has only to go the same way."""
    folder = train("resumed", f"resume={FOLDER}/recipe.ckpt", "trainer.max_epochs=60")
    before, after = (np.array(ANSWERS[key]["subtype"], float) for key in ("recipe", "recipe resumed"))
    ours = classify(folder, "stars")["subtype"]
    assert np.nanmean(np.abs(ours - after)) < 0.5 * np.nanmean(np.abs(before - after))
