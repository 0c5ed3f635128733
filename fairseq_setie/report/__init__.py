"""Records as HTML: a page for a whole file, and a fragment for a notebook."""

from .card import record_html
from .page import page

__all__ = ["page", "record_html"]
