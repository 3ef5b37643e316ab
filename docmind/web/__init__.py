"""The web page: its server, its sign-in, and the Streamlit views over DocMind's services."""
