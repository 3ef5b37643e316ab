import pytest
from yarl import URL

from bots.http.downloads import is_at


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://files.slack.com/a", True),
        ("https://SLACK.com:443/a", True),
        ("http://proxy.test:8080/files/a", True),
        ("http://files.slack.com/a", False),
        ("https://files.slack.com:8443/a", False),
        ("https://notslack.com/a", False),
        ("https://slack.com.example.test/a", False),
        ("https://files.slack.com@example.test/a", False),
        ("https://example.test/files.slack.com", False),
        ("http://proxy.test:8081/files/a", False),
        ("/files/a", False),
    ],
)
def test_which_links_are_the_platforms_own(url, expected):
    assert is_at(URL(url), "slack.com", base_url="http://proxy.test:8080/api/") is expected
