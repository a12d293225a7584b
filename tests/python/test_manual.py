"""Runs the manual's commands and snippets. A comment `prints TEXT`, up to any semicolon, says what the output holds."""

import os
import re
import subprocess
from pathlib import Path

import pytest

import certa

ROOT = Path(__file__).parents[2]
BUILD = Path(certa.__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/*.md")))
}
# Their commands repeat long measurements.
MEASUREMENTS = ("docs/limits.md", "docs/performance.md", "docs/reliability.md")
NOT_RUN = {
    r"\./run |\.ci/run": "they are what runs this test",
    r"cmake |scripts/": "they build for minutes, or change the system; test_installation.py installs",
    r"pip install ": "scripts/check-wheel does",
    r"build/bin/certa_|python bench/|certa bench": "benchmarks",
    r"LD_PRELOAD=": "it takes the reader's own program; tests/dense preloads it into Netlib's testers",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.S | re.M)


def pages_with(language):
    return [page for page in PAGES if blocks(page, language) and page not in MEASUREMENTS]


def assert_prints(source, output):
    for text in re.findall(r"(?:#|//) prints ([^;\n]+)", source):
        assert text in output, source


@pytest.fixture
def shell(tmp_path):
    """Runs a command line in a folder that looks like a built checkout."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").symlink_to(BUILD)
    environment = os.environ | {
        "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(BUILD / "lib/pkgconfig"),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }

    def run(line):
        ran = subprocess.run(["bash", "-ec", line], cwd=tmp_path, env=environment, text=True, capture_output=True)
        assert ran.returncode == 0, f"{line}\n{ran.stdout}{ran.stderr}"
        return ran.stdout

    return run


@pytest.mark.parametrize("page", pages_with("sh"))
def test_its_commands_run(page, shell):
    for line in "".join(blocks(page, "sh")).splitlines():
        if not re.match("|".join(NOT_RUN), line):
            assert_prints(line, shell(line))


@pytest.mark.parametrize("page", pages_with("python"))
@pytest.mark.usefixtures("shell")
def test_its_python_runs(page, python, tmp_path):
    source = "\n".join(blocks(page, "python"))
    (tmp_path / "page.py").write_text(source)
    run = python("page.py", MPLBACKEND="agg")
    output = run.communicate(timeout=300)[0]
    assert run.returncode == 0, output
    assert_prints(source, output)


def test_its_cpp_runs(shell, tmp_path):
    """Each block is the body of a function that has a context. One program holds them all, to compile once."""
    snippets = [block for page in pages_with("cpp") for block in blocks(page, "cpp")]
    cases = [f"case {i}: {{\n{re.sub('#include.*', '', text)}}} break;" for i, text in enumerate(snippets)]
    (tmp_path / "manual.cpp").write_text(f"""#include <certa/certa.hpp>
        #include <iostream>
        int main(int, char** argv) try {{
          certa::Context context;
          switch (std::stoi(argv[1])) {{ {" ".join(cases)} }}
        }} catch (const certa::Error& error) {{
          std::cout << "error: " << name(error.code());
        }}""")
    shell("c++ -std=c++20 manual.cpp -o manual $(pkg-config --cflags --libs certa)")
    has_gpu = certa.Context().device != "cpu"
    for i, snippet in enumerate(snippets):
        output = shell(f"./manual {i}")
        if "__global__" in snippet and not has_gpu:
            assert output in ("error: no_device", "error: library_missing")
        else:
            assert not output.startswith("error: "), snippet
            assert_prints(snippet, output)


def test_its_least_run_file_runs(shell, tmp_path):
    run_file = blocks("docs/cva.md", "toml")[0]
    rows = {"trades.csv": "T,A,swap,payer,USD,1e6,0.03,2,2", "counterparties.csv": "A,0.02,0.4"}
    for name, header in re.findall(r'"(\w+\.csv)" +# (.*)', run_file):
        (tmp_path / name).write_text(f"{header}\n{rows[name]}\n")
    (tmp_path / "run.toml").write_text(run_file)
    assert shell("certa cva run.toml -o reports >/dev/null && tail -n 1 reports/xva.csv").startswith("A,")


def test_it_has_each_error_code_with_a_cause_and_a_remedy():
    declared = re.findall(r"^  (\w+) = (\d+),", (ROOT / "include/certa/error.hpp").read_text(), re.M)
    listed = re.findall(r"^\| (\d+) \| `(\w+)` \| [^|]+ \| [^|]+ \|$", PAGES["docs/errors.md"], re.M)
    assert declared
    assert [(name, number) for number, name in listed] == declared


def test_it_shows_each_subcommand(shell):
    subcommands = re.findall(r"^  ([a-z-]+) ", shell("certa --help").split("Subcommands:")[1], re.M | re.I)
    assert "doctor" in subcommands
    assert [name for name in subcommands if name != "certa" and f"certa {name}" not in "".join(PAGES.values())] == []


def test_the_readme_lists_each_page():
    assert [page for page in PAGES if page != "README.md" and f"]({page})" not in PAGES["README.md"]] == []


@pytest.mark.parametrize("page", PAGES)
def test_its_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", PAGES[page], flags=re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
