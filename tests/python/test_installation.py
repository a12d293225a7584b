"""What `cmake --install` gives."""

import os
import re
import subprocess
from pathlib import Path

import pytest

import certa

BUILD = Path(certa.__file__).parents[2]
pytestmark = pytest.mark.skipif(not (BUILD / "cmake_install.cmake").exists(), reason="no build folder")


def run(*command, **environment):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, env=os.environ | environment).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after it was installed, so that no path in it can be absolute."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_a_c_program_builds_with_pkg_config(root, prefix, tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", "certa", PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig")).split()
    run("cc", root / "examples/product.c", "-o", tmp_path / "product", *flags)
    assert run(tmp_path / "product") == "7 10\n15 22\n"


def test_a_program_that_is_built_with_address_sanitizer_can_take_a_short_fft(prefix, tmp_path):
    (tmp_path / "fft.c").write_text("""#include <certa/certa.h>
        int main(void) {
          double x[6] = {1, 2, 3, 4, 5, 6}, y[8];
          uint64_t context;
          return certa_context_create("cpu", 1, 0, 0, &context) ||
                 certa_fft_f64(context, CERTA_RFFT, CERTA_NORM_BACKWARD, 1, 6, x, 6, y, 8) ||
                 certa_context_destroy(context) || y[0] != 21;
        }""")
    flags = run("pkg-config", "--cflags", "--libs", "certa", PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig")).split()
    run("cc", "-fsanitize=address", tmp_path / "fft.c", "-o", tmp_path / "fft", *flags)
    assert run(tmp_path / "fft") == ""


def test_the_man_page_and_the_completions_lie_where_man_and_the_shells_look(prefix):
    assert (prefix / "share/man/man1/certa.1").read_text() == run(prefix / "bin/certa", "man")
    for shell, path in (
        ("bash", "bash-completion/completions/certa"),
        ("zsh", "zsh/site-functions/_certa"),
        ("fish", "fish/vendor_completions.d/certa.fish"),
    ):
        assert (prefix / "share" / path).read_text() == run(prefix / "bin/certa", "completion", shell)


def test_c_and_cpp_programs_build_with_find_package(root, prefix, tmp_path):
    readme = re.search(r"```cpp\n(.*?)\n\n(.*?)```", (root / "README.md").read_text(), re.S)
    (tmp_path / "readme.cpp").write_text(f"""{readme[1]}
        int main() {{
          {readme[2]}
          try {{ certa::Device::parse("?"); }} catch (const certa::Error&) {{ std::cout << "caught"; }}
        }}""")
    for language, source, printed in (
        ("CXX", tmp_path / "readme.cpp", "5.76309 passed\ncaught"),
        ("C", root / "examples/product.c", "7 10\n15 22\n"),
    ):
        (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.22)
            project(user {language})
            find_package(certa {certa.__version__} REQUIRED)
            add_executable(user {source})
            target_link_libraries(user PRIVATE certa::certa)""")
        run("cmake", "-S", tmp_path, "-B", tmp_path / language, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
        run("cmake", "--build", tmp_path / language)
        assert run(tmp_path / language / "user") == printed


def test_only_what_the_headers_declare_is_exported(prefix):
    def exported(library):
        return [line.split(maxsplit=2)[2] for line in run("nm", "-DC", "--defined-only", library).splitlines()]

    symbols = exported(prefix / "lib/libcerta.so")
    headers = "".join(path.read_text() for path in (prefix / "include").rglob("*.*"))
    assert {name for name in symbols if name.startswith("certa_")} == set(
        re.findall(r"(certa_\w+)\(", (prefix / "include/certa/certa.h").read_text())
    )
    for symbol in symbols:
        scope = r"(?:detail::|lazy::)?(?:[A-Z]\w*::)?"
        scoped = re.fullmatch(rf"certa_\w+|(?:[a-z ]+ for )?certa::({scope})~?(\w+).*", symbol)
        assert scoped, symbol
        assert not scoped[2] or re.search(rf"\b{scoped[2]}\b(?!::)", headers), symbol
        assert not re.match(r"certa::(?!detail|lazy)[a-z_]+::", symbol), symbol
    assert exported(certa._core.__file__) == ["PyInit__core"]
