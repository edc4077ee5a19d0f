"""The manual as a site: `make docs`."""

from mmdpd import __version__

project, release, copyright = "mmdpd", __version__, "the mmdpd authors"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
myst_heading_anchors = 3
autodoc_member_order, autodoc_typehints, napoleon_use_ivar = "bysource", "none", True
