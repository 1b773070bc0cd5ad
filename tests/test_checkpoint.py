import pickle
from pathlib import Path

import pytest
import torch
from astropy.table import Table

import spectaxon
from spectaxon import SpectaxonError
from spectaxon.classifier import checkpoint, shipped
from spectaxon.data.simulated import simulated_atlas
from spectaxon.storage import bundled


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


@pytest.mark.parametrize(
    "save", [torch.save, lambda contents, path: Path(path).write_bytes(pickle.dumps(contents))]
)
def test_a_checkpoint_is_never_unpickled_unsafely(cli, save):
    save({"format_version": 1, "config": Trap()}, "trap.ckpt")
    assert cli("classify", "trap.ckpt", "--model", "trap.ckpt").refused("not a spectaxon checkpoint")
    assert cli("train", "resume=trap.ckpt").refused("not a spectaxon checkpoint")
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": checkpoint.FORMAT_VERSION + 1}, "upgrade"),
        ({"tensors": {}}, "damaged"),
        ({"preprocess": {"grid": {"name": "os.system"}, "steps": {}, "min_coverage": 1}}, "unknown"),
    ],
)
def test_a_checkpoint_that_cannot_be_used_says_why(change, message):
    torch.save(checkpoint.read(bundled("checkpoints") / "bus-rms.ckpt") | change, "other.ckpt")
    with pytest.raises(SpectaxonError, match=message):
        spectaxon.load("other.ckpt")


def test_the_shipped_models_are_small_and_carry_their_credits_and_scores():
    assert shipped.names() == sorted(path.stem for path in bundled("checkpoints").glob("*.yaml"))
    assert "non-commercial" in spectaxon.load("gaia-dr3-mahlke").card.terms
    assert sum(path.stat().st_size for path in bundled("checkpoints").glob("*.ckpt")) <= 25 * 10**6
    for name in shipped.names():
        contents = torch.load(bundled("checkpoints") / f"{name}.ckpt", weights_only=True)
        card = contents["card"]
        assert contents["format_version"] == checkpoint.FORMAT_VERSION and "config" not in contents
        assert (
            card["credits"] and card["scores"]["n_test"] > 50 and card["finished"] and not card["simulated"]
        )


def test_a_runs_checkpoint_gives_the_runs_predictions(train):
    folder = train("run", "model.hidden=[30]", "trainer.max_epochs=200")
    classifier = spectaxon.load(folder / "model.ckpt")
    table = classifier.classify(simulated_atlas(classifier.taxonomy, 0).test.spectra)
    assert list(table["class"]) == list(Table.read(folder / "predictions.ecsv")["class"])
