"""Shows text that DocMind did not write. None of it passes through Streamlit's Markdown."""

from html import escape

import streamlit as st

from bots.rendering.text import printable
from bots.web.markup import html_of


def prose(markdown: str) -> None:
    if markdown.strip():
        st.html(f'<div class="prose" dir="auto">{html_of(markdown)}</div>')


def plain(text: str, style: str = "") -> None:
    """`style` is a class in page.css."""
    st.html(f'<div class="plain {style}" dir="auto">{escape(printable(text))}</div>')


def small(*facts: str | None) -> None:
    plain(" · ".join(filter(None, facts)), "small")


def code(text: str, language: str | None = "sql") -> None:
    st.code(printable(text), language, wrap_lines=True)
