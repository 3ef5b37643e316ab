"""The script that Streamlit runs for each visit, and again after each click."""

from docmind.web.views.frame import show

if __name__ == "__main__":
    show()
