"""Settings of the manual. It builds offline."""

from typing import Any

from docutils import nodes
from latex2mathml.converter import convert

import gamelearn

project = "gamelearn"
author = "the gamelearn developers"
copyright = f"2026, {author}"
release = gamelearn.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_click",
    "sphinx_gallery.gen_gallery",
]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates"]

autodoc_typehints = "none"
numpydoc_show_class_members = False
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "write_computation_times": False,
    "capture_repr": (),
}

html_theme = "pydata_sphinx_theme"
html_title = project
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_show_sourcelink = False
html_sidebars = {"*": []}
html_theme_options = {"header_links_before_dropdown": 8, "navbar_align": "left"}
toc_object_entries_show_parents = "hide"

# Equations become MathML, which browsers draw themselves, so the site reads offline too.
html_math_renderer = "mathml"


def _visit_math(translator: Any, node: nodes.Element) -> None:
    if isinstance(node, nodes.math):
        translator.body.append(convert(node.astext()))
    else:
        lines = (convert(line, display="block") for line in node.astext().split("\n\n"))
        translator.body.append(f'<div class="equation">{"".join(lines)}</div>')
    raise nodes.SkipNode


def setup(app: Any) -> None:
    app.add_html_math_renderer("mathml", (_visit_math, None), (_visit_math, None))
