"""What the page draws. Streamlit runs this code in a thread for each visitor."""
