"""The command's arguments and help."""

from argparse import SUPPRESS, Action, ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path
from typing import NoReturn

from spectaxon.storage import bundled

SHIPPED = sorted(path.stem for path in bundled("checkpoints").glob("*.ckpt"))
MODELS = f"{', '.join(SHIPPED)}, or a run's model.ckpt"

OVERVIEW = """examples:
  spectaxon examples demo && spectaxon classify demo
  spectaxon classify iue_downloads/ -o types.csv --plot plots
  spectaxon train -m experiment=iue_sweep"""

TRAIN = """examples:
  spectaxon train -m experiment=iue_sweep            the stellar paper's six networks, on simulated spectra
  spectaxon train -m experiment=iue_sweep data=iue   the same on real ones (after `spectaxon fetch iue`)
  spectaxon train experiment=gaia_bus                the asteroid paper; also gaia_tholen
  spectaxon train data=files data.train=mine.csv recipe=stars
  spectaxon train 'model.hidden=[60,60]' model.members=8 trainer.accelerator=cuda
  spectaxon train data=files data.train=mine.csv 'targets=[class,teff]' model=cnn
  spectaxon train init=iue freeze=backbone data=files data.train=mine.csv
  spectaxon train data.validation=0.2 callbacks=early_stopping ++trainer.gradient_clip_val=1
  spectaxon train -m hydra/sweeper=optuna 'model.learning_rate=interval(0.01,0.5)'
  spectaxon train trainer.max_epochs=4000 resume=outputs/RUN/model.ckpt
  spectaxon train --cfg job                          every setting, with its value

groups:
  data        simulated, iue, files, ultraviolet, optical, miles,
              smass2, ecas, demeo2009, gaia_dr3, mithneos, mahlke2022
  model       mlp, template, refined, robust, cnn, own, finetune
  recipe      stars, ultraviolet, optical, asteroids, infrared, mahlke, bands, gaia_dr3
  taxonomy    mk, mk_full, bus, tholen, demeo, mahlke, mahlke_coarse, custom
  bands       c1b, c1m, cropped_c1m, ecas, smass, demeo, sdss, lsst, panstarrs, bessell, 2mass
  callbacks   early_stopping
  logger      tensorboard, csv, none
  launcher    joblib, slurm, slurm_local"""

CLASSIFY = """examples:
  spectaxon classify iue_downloads/ -o types.csv --plot plots
  spectaxon classify vesta.txt --model bus-rms --wavelength-unit um
  spectaxon classify colours.csv --filters sdss

The exit status is 1 if a file could not be read, and 0 if objects were only declined."""


class Parser(ArgumentParser):
    """Reports a mistake in one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see `{self.prog} --help`)\n")


class Version(Action):
    """Looks the version up only when it is asked for."""

    def __call__(self, parser: ArgumentParser, *_: object) -> None:  # type: ignore[override]
        from importlib.metadata import version

        print(f"spectaxon {version('spectaxon')}")
        parser.exit()


def parser() -> ArgumentParser:
    """Of every command. `train` has one only for its help, since Hydra reads its words."""
    about = "Classify the spectra of stars and asteroids, or train your own models."
    top = Parser(
        prog="spectaxon", description=about, epilog=OVERVIEW, formatter_class=RawDescriptionHelpFormatter
    )
    top.add_argument("--version", action=Version, nargs=0, default=SUPPRESS, help="show the version")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, examples: str) -> ArgumentParser:
        return commands.add_parser(
            name,
            help=purpose,
            description=purpose,
            epilog=examples,
            formatter_class=RawDescriptionHelpFormatter,
        )

    classify = command("classify", "classify files and folders of spectra, or tables of colours", CLASSIFY)
    classify.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files, or folders to search")
    classify.add_argument("--model", help=f"{MODELS} (default: by each file's contents)")
    classify.add_argument(
        "--taxonomy", help="bus, demeo, mahlke, tholen or mk: the model of it that suits each object"
    )
    classify.add_argument(
        "--plot", type=Path, metavar="DIR", help="draw each spectrum against its best classes"
    )
    classify.add_argument(
        "--filters",
        metavar="LIST",
        help="for tables of colours: sdss, lsst, panstarrs, bessell, 2mass, ecas, or response curves' files",
    )
    classify.add_argument(
        "--solar-colours",
        "--solar-colors",
        metavar="LIST",
        help="in place of the published: g-r=0.44,r-i=0.11",
    )
    classify.add_argument("--plot-format", choices=["png", "pdf"], default="png", help="default: png")
    classify.add_argument("--no-merge", dest="merge", action="store_false", help="a row per IUE exposure")

    evaluate = command(
        "evaluate",
        "score a model against your labels",
        "example:\n  spectaxon evaluate labels.csv --model iue",
    )
    evaluate.add_argument(
        "labels",
        type=Path,
        metavar="LABELS.csv",
        help="columns file and class, or the model's other targets; optionally name and split",
    )
    evaluate.add_argument("--model", required=True, help=MODELS)
    evaluate.add_argument("--json", action="store_true", help="print only the scores, as JSON")

    mapping = command(
        "map",
        "map spectra that have no labels, and find the odd ones",
        "example:\n  spectaxon map spectra/ -o map.csv --plot map.png",
    )
    mapping.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files, or folders to search")
    mapping.add_argument("--plot", type=Path, metavar="FILE", help="draw the map: .png or .pdf")
    mapping.add_argument("--model", help="map this model's features, and not the spectra themselves")
    mapping.add_argument("--clusters", type=int, default=12, metavar="N", help="default: 12")
    mapping.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")

    for each in (classify, evaluate, mapping):
        each.add_argument(
            "-o", "--output", type=Path, metavar="FILE", help="write the table: .csv, .ecsv, .fits or .vot"
        )
        each.add_argument(
            "--wavelength-unit", default="", metavar="UNIT", help="angstrom, nm, um...; beats the files'"
        )
        each.add_argument(
            "--flux-unit", default="", metavar="UNIT", help="flam, Jy, ABmag...; beats the files'"
        )
        each.add_argument(
            "--columns",
            default="",
            metavar="LIST",
            help="what each column holds, such as wavelength,skip,reflectance,error",
        )
    for each in (classify, evaluate):
        each.add_argument(
            "--all-classes", action="store_true", help="add every class's probability to the table"
        )
        each.add_argument("--backbone", metavar="CLASS", help="your own network's class, such as my.Net")
        each.add_argument("--device", default="cpu", help="cpu (default) or cuda")

    train = command("train", "train a model, or sweep over settings", TRAIN)
    train.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    train.add_argument("-m", "--multirun", action="store_true", help="sweep over values given as KEY=A,B,C")
    train.add_argument("--config-dir", metavar="DIR", help="a folder of your own config groups")

    fetch = command(
        "fetch",
        "download a data set into SPECTAXON_DATA",
        "examples:\n  spectaxon fetch\n  spectaxon fetch iue",
    )
    fetch.add_argument("names", nargs="*", metavar="NAME", help="such as iue or smass2 (none: list them)")
    fetch.add_argument(
        "--mirror", metavar="URL", help="take each file, by its name, from this address instead"
    )

    examples = command(
        "examples", "write simulated spectra to try things on", "example:\n  spectaxon examples demo"
    )
    examples.add_argument("folder", type=Path, nargs="?", default=Path("examples"), help="default: examples")
    return top
