"""`spectaxon fetch`, against a server on this machine."""

import errno
import gzip
import shutil
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from astropy.table import Table
from helpers import star

from spectaxon.data import downloads, sources
from spectaxon.data.sets import load_named
from spectaxon.training.config import compose

MK = compose().taxonomy.build()


@pytest.fixture
def site(tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    state = SimpleNamespace(folder=tmp_path / "site", asked=[], fault=None, over=threading.Event())

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            if state.fault == "silence":
                state.over.wait(30)
            elif state.fault == "cut":
                self.send_response(200)
                self.send_header("Content-Length", "100000")
                self.end_headers()
                self.wfile.write(b"1150 1\n1155 2\n1160 3\n")
            elif state.fault == "no length":
                self.send_response(200)
                self.end_headers()
                self.wfile.write(state.body)
            elif state.fault == "busy" and state.asked.count(self.path) < 3:
                self.send_error(503)
            else:
                super().do_GET()

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=state.folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    state.url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("SPECTAXON_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(downloads, "PAUSES_SECONDS", (0, 0))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield state
    state.over.set()
    server.shutdown()
    server.server_close()


def stored():
    return [path.name for path in Path("data").rglob("*") if path.is_file() and path.name != "labels.csv"]


def test_iue_is_fetched_once_and_trains_with_the_test_stars_that_exist(site, cli, monkeypatch):
    monkeypatch.setattr(sources, "PICKLES_ROWS", len(star()[0]))
    lists = {name: sources.listing(name)[1] for name in ("pickles", "uv_stars")}
    for name, (_, label) in lists["pickles"].items():
        np.savetxt(site.folder / f"{name}.gz", np.c_[star(MK.parse(label)[0])], "%.5g")
    for name, (_, label) in list(lists["uv_stars"].items())[:6]:
        axis, flux, _ = star(MK.parse(label)[0], seed=1)
        Table({"WAVELENGTH": axis, "FLUX": flux}).write(site.folder / Path(name).stem)

    outcome = cli("fetch", "iue", "--mirror", site.url)
    assert outcome.status == 1 and "29 test stars could not be fetched" in outcome.err
    assert Path("data/pickles/a0v.dat").read_text().startswith("1150")
    assert gzip.decompress(Path("data/uv_stars/calspec/10lac_stis_007.fits.gz").read_bytes()).startswith(
        b"SIMPLE"
    )
    assert "57 of 86" in cli("fetch").out
    site.asked.clear()
    cli("fetch", "iue", "--mirror", site.url)
    assert len(site.asked) == 29
    assert "Found 6 of the 35 listed test stars" in cli("train", "data=iue", "model=template").out


@pytest.mark.parametrize("fault", ["page", "junk", "missing", "cut", "silence"])
def test_a_failed_download_gets_one_line_and_leaves_no_file(site, cli, monkeypatch, fault):
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.3 if fault == "silence" else 30)
    site.fault = fault
    if body := {"page": "<html><body>Please log in</body></html>", "junk": "Service unavailable"}.get(fault):
        (site.folder / "o5v.dat.gz").write_text(body)
    outcome = cli("fetch", "iue", "--mirror", site.url)
    assert outcome.status == 1 and "could not fetch" in outcome.err.splitlines()[-1] and not stored()


def composite():
    return "".join(f"{1150 + 5 * row} 1.25\n" for row in range(sources.PICKLES_ROWS)).encode()


@pytest.mark.parametrize("end", [10_000, -2])
def test_a_truncated_table_sent_without_a_length_is_not_kept(site, cli, end):
    site.fault, site.body = "no length", composite()[:end]
    assert "truncated" in cli("fetch", "iue", "--mirror", site.url).err and not stored()
    assert len(site.asked) == 3


def test_a_busy_server_is_asked_again_but_not_for_what_it_lacks(site, cli):
    site.fault = "busy"
    (site.folder / "o5v.dat.gz").write_bytes(gzip.compress(composite()))
    cli("fetch", "iue", "--mirror", site.url)
    assert Path("data/pickles/o5v.dat").read_bytes() == composite()
    site.fault = None
    site.asked.clear()
    cli("fetch", "iue", "--mirror", site.url)
    assert len(site.asked) == 1


def test_a_full_disk_gets_one_line(site, cli, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (site.folder / "o5v.dat.gz").write_bytes(gzip.compress(composite()))
    monkeypatch.setattr(Path, "write_bytes", full)
    outcome = cli("fetch", "iue", "--mirror", site.url)
    assert outcome.status == 1 and "No space" in outcome.err.splitlines()[-1]
    assert len(site.asked) == 1 and not stored()


def test_a_wrong_checksum_is_refused(site, cli):
    (site.folder / "smass2data.tar.gz").write_bytes(gzip.compress(b"something else"))
    assert "checksum" in cli("fetch", "smass2", "--mirror", site.url).err and not stored()


def test_an_unknown_name_lists_the_known(cli):
    assert cli("fetch", "sdss").refused("smass2")


def test_the_publishers_own_files_arrive_whole(site, cli, data):
    for path in [*data.glob("smass2/*"), *data.glob("gaia_dr3/*"), data / "mahlke2022/class_asteroids.csv"]:
        (site.folder / path.name).symlink_to(path)
    with zipfile.ZipFile(site.folder / "gbo.ast.ecas.phot.zip", "w") as archive:
        for path in data.glob("ecas/*"):
            archive.write(path, f"gbo.ast.ecas.phot/data/{path.name}")
    with zipfile.ZipFile(site.folder / "ast_taxonomy_v1.1.zip", "w") as archive:
        archive.write(data / "taxonomy/taxonomy10.tab", "ast_taxonomy_v1.1/data/taxonomy10.tab")
    assert cli("fetch", "smass2", "ecas", "gaia_dr3", "--mirror", site.url).status == 0
    files = [path for path in Path("data").rglob("*") if path.is_file()]
    assert len(files) == 26
    for path in files:
        assert downloads.read_bytes(path) == downloads.read_bytes(data / path.relative_to("data"))


def test_the_new_asteroid_sets_are_fetched_and_load(site, cli, data):
    """From a mirror that holds the publishers' files, unpacked as they serve them."""
    for name in sources.listing("mithneos")[1]:
        (site.folder / Path(name).stem).write_bytes(gzip.decompress((data / "mithneos" / name).read_bytes()))
    for name in sources.MAHLKE_CHECKSUMS:
        shutil.copy(data / "mahlke2022" / name, site.folder)
    with zipfile.ZipFile(site.folder / "gbo.ast.primass-l.spectra_V1_0.zip", "w") as archive:
        for name in sources.listing("primass")[1]:
            archive.writestr(
                f"data/{name.removesuffix('.gz')}", gzip.decompress((data / "primass" / name).read_bytes())
            )
    outcome = cli("fetch", "mithneos", "mahlke2022", "primass", "--mirror", site.url)
    assert outcome.status == 0, outcome.err
    for name, count in {"mithneos": 370, "mahlke2022": 5906, "primass": 417}.items():
        assert len(load_named(name, compose(f"data={name}").taxonomy.build()).train) == count


def test_the_optical_libraries_are_fetched_and_load(site, cli, data):
    for folder in ("miles", "stelib"):
        for name in sources.listing(folder)[1]:
            (site.folder / Path(name).stem).symlink_to(data / folder / name)
    for path in data.glob("pickles*/*.dat*"):
        (site.folder / f"{path.name.removesuffix('.gz')}.gz").symlink_to(path)
    with tarfile.open(site.folder / "mklib.tar.gz", "w:gz", compresslevel=1) as bundle:
        for path in data.glob("mkclass/*.gz"):
            Path(path.stem).write_bytes(gzip.decompress(path.read_bytes()))
            bundle.add(__file__, f"libr18/{path.stem}")  # another library's, of the same name
            bundle.add(path.stem, f"libnor36/{path.stem}")
    outcome = cli("fetch", "optical", "--mirror", site.url)
    assert outcome.status == 0, outcome.err
    dataset = load_named("optical", compose("data=optical").taxonomy.build())
    assert len(dataset.train) == 983 + 174 + 108 and len(dataset.test) > 100
