"""The manual's examples run, page by page and in order, and its references lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_DATA = re.compile(r"data=(iue|ecas|smass2|demeo)|experiment=gaia|data_folder")


def examples(page):
    for language, block in re.findall(
        r"^```(sh|python|yaml)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    ):
        for code in block.replace("\\\n", "").splitlines() if language == "sh" else [block]:
            yield language, code


@pytest.mark.filterwarnings("ignore:::lightning")
@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_the_examples_run(page, cli, request):
    names = {}
    # Those on real data come last, so that the others run where it is absent.
    for language, code in sorted(examples(page), key=lambda example: bool(NEEDS_DATA.search(example[1]))):
        if NEEDS_DATA.search(code):
            request.getfixturevalue("data")
        if file := re.match(r"# (\S+\.(py|yaml))\n", code):
            Path(file[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(code, names)
        else:
            program, *words = shlex.split(code, comments=True)
            outcome = cli(*words)
            assert (program, outcome.status) == ("spectaxon", 0), f"{code}\n{outcome.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_functions_exist(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for file, name in re.findall(r"`([\w/]+\.py): (\w+)", text):
        assert re.search(rf"(def|class) {name}\b", (ROOT / "src/spectaxon" / file).read_text("utf-8")), name
