"""Streamlit puts its script's folder on sys.path, so the script has a folder to itself."""
