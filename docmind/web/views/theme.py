"""The page's colours and type, as Streamlit's options. assets/page.css has the rest."""

BLUE, GREEN, RED, AMBER, GREY = "#2f5bea", "#12a187", "#d9485f", "#e8a013", "#8a94a8"
VIOLET, CYAN = "#8256d6", "#35a7d9"

THEME = {
    "theme.base": "light",
    "theme.primaryColor": BLUE,
    "theme.textColor": "#172033",
    "theme.backgroundColor": "#ffffff",
    "theme.secondaryBackgroundColor": "#f4f6fa",
    "theme.borderColor": "#e1e5ee",
    "theme.baseRadius": "8px",
    "theme.headingFontSizes": ["1.75rem", "1.25rem", "1.05rem"],
    "theme.headingFontWeights": [700, 600, 600],
    "theme.metricValueFontSize": "1.7rem",
    "theme.metricValueFontWeight": 600,
    "theme.chartCategoricalColors": [BLUE, GREEN, AMBER, VIOLET, RED, CYAN, GREY, "#9c6b3f"],
    "theme.sidebar.backgroundColor": "#111a30",
    "theme.sidebar.secondaryBackgroundColor": "#1e2a47",
    "theme.sidebar.textColor": "#e6eaf4",
    "theme.sidebar.borderColor": "#2c3a5c",
    "theme.sidebar.primaryColor": "#4f76f0",
}
