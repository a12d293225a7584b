"""Sphinx's settings for the manual's site, which scripts/manual builds.

The source folder is the whole checkout, so that a link works the same in the repository and on the site.
"""

import re
from pathlib import Path
from xml.etree import ElementTree

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError
from sphinx.util.docutils import SphinxDirective
from sphinx.writers.html5 import HTML5Translator

ROOT = Path(__file__).parents[1]

project = "certa"
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**", "examples/reports/README.md"]
# Sphinx walks every folder that is not excluded, and follows links. In build/, one of Wine's leads to the whole disk.
exclude_patterns = [path.name for path in ROOT.iterdir() if path.is_dir() and path.name not in ("docs", "examples")]
extensions = ["myst_parser", "breathe", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
default_role = "code"
highlight_language = "text"

html_theme = "furo"
html_title = "certa"
html_show_copyright = False
html_show_sourcelink = False
html_math_renderer = "mathml"
html_static_path = ["site.css"]
html_css_files = ["site.css"]

DOXYGEN_XML = ROOT / "build/doxygen/xml"
breathe_projects = {"certa": str(DOXYGEN_XML)}
breathe_default_project = "certa"
breathe_default_members = ("members",)
breathe_domain_by_extension = {"h": "c", "hpp": "cpp"}
breathe_show_include = False
breathe_show_enumvalue_initializer = True
cpp_id_attributes = ["CERTA_HOST_DEVICE"]

autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"


def add_navigation(app: Sphinx, name: str, source: list[str]) -> None:
    """Makes the site's sidebar from the index: a group for each section, of the pages that start its tables' rows."""
    if name != root_doc:
        return
    for section in source[0].split("\n## ")[1:]:
        caption = section.partition("\n")[0]
        links = re.findall(r"^\| \[([^]]+)\]\(([^)#]+)\.(?:md|rst)\)", section, re.M)
        pages = "\n".join(f"{title} <{page}>" for title, page in links)
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def write_mathml(translator: HTML5Translator, node: nodes.Element) -> None:
    """Browsers draw MathML themselves, so the site needs no network, and a faulty formula fails the build."""
    mathml = tex2mathml(node.astext(), as_block=isinstance(node, nodes.math_block))
    translator.body.append(mathml)
    raise nodes.SkipNode


class CppHeader(SphinxDirective):
    """`.. cpp-header:: fft.hpp` shows a header's opening comment, and then all its declarations in their own order.

    Breathe's doxygenfile would sort them by kind, and would declare the namespace again for each header.
    """

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        header = self.arguments[0]
        elements = ElementTree.parse(DOXYGEN_XML / "namespacecerta.xml").findall(".//memberdef")
        for class_file in DOXYGEN_XML.glob("*certa_1_1*.xml"):
            elements += ElementTree.parse(class_file).findall("compounddef")
        declarations = [
            (int(location.attrib["line"]), breathe_directive(element))
            for element in elements
            for location in element.iterfind(f"location[@file='include/certa/{header}']")
        ]
        opening = f".. doxygenfile:: {header}\n   :sections: detaileddescription define"
        return self.parse_text_to_nodes("\n\n".join([opening, *(text for _, text in sorted(declarations))]))


def breathe_directive(element: ElementTree.Element) -> str:
    """Returns the directive for one declaration. A function is named with its parameters, to tell overloads apart."""
    kind = element.attrib["kind"]
    name = element.findtext("compoundname") or f"certa::{element.findtext('name')}"
    if kind == "function":
        name += "(" + ", ".join("".join(type_.itertext()) for type_ in element.iterfind("param/type")) + ")"
    return f".. doxygen{kind}:: {name}"


def require_enumerator_comments(app: Sphinx) -> None:
    """Doxygen 1.9.4 fails on any other public name that has no comment, but it lets an enumerator pass."""
    missing = {
        f"{tree.findtext('.//compoundname')}: {value.findtext('name')}"
        for tree in map(ElementTree.parse, DOXYGEN_XML.glob("*.xml"))
        for value in tree.iterfind(".//enumvalue")
        if value.find(".//para") is None
    }
    if missing:
        raise ExtensionError(f"These enumerators have no comment: {', '.join(sorted(missing))}")


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", require_enumerator_comments)
    app.connect("source-read", add_navigation)
    app.add_directive("cpp-header", CppHeader)
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
