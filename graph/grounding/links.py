"""Takes out of a model's text every link that it did not read.

A link that the model made up is a false source at best. At worst, text in a row or a document has
told it to put data into the address, where one click would send it to a stranger.
"""

import re
from collections.abc import Collection, Iterator

from markdown_it import MarkdownIt

from graph.grounding.file_references import GONE, URL_REST
from tools.text import HAN, HAN_CHARACTER

_HOST = r"(?<![A-Za-z0-9_@./-])(?:[A-Za-z0-9-]{1,63}\.)"
_COMMON_DOMAIN = r"(?:com|net|org|io|co|cn|ai|app|dev|xyz|info|me|ru|uk|de|example)"
# With a scheme, or in one of the forms that chat clients turn into a link without one.
_ADDRESS = (
    rf"(?:[a-z][a-z0-9+]{{1,15}}://|\bmailto:|{_HOST}{{1,8}}{_COMMON_DOMAIN}[/?]"
    rf"|{_HOST}{{1,8}}[a-z]{{2,24}}/(?=[^\s?]{{0,300}}\?\w+=)|(?<![A-Za-z0-9./])www\.){URL_REST}"
)
_LINK = re.compile(
    r"(?P<image>!?)\[(?P<label>(?:[^\[\]\n]|\[[^\[\]\n]{0,300}\]){0,300})\]"
    r"\( *<?(?P<target>(?:[^\s()<>]|\([^\s()]{0,200}\)){1,2000})>?"
    r"(?: +[\"'][^\n]{0,300}?[\"'])? *\)"
    r"|<(?P<slack_target>[a-z]{2,15}:[^\s<>|]{1,2000})\|(?P<slack_label>[^<>\n]{0,300})>"
    rf"|(?P<address>{_ADDRESS})",
    re.IGNORECASE,
)
_PROSE_AFTER_LINK = re.compile(f"(?<=[A-Za-z0-9])[{HAN}]")
_CODE_BLOCK = re.compile(r"(^```[^`\n]*\n.*?^``` *$)", re.DOTALL | re.MULTILINE)


class LinkCheck:
    """`retrieved` are the links that a search returned, and `read` is all else that the model read.

    `cited` collects those of the retrieved links that the checked texts use.
    """

    def __init__(self, retrieved: Collection[str], read: str) -> None:
        self.cited: dict[str, None] = {}
        self._retrieved = {_page(link): link for link in retrieved}
        self._read = read

    def marked(self, text: str) -> str:
        """Replaces each link that the model did not read with its label, or else with GONE."""
        pieces = _CODE_BLOCK.split(text)
        checked = "".join(
            self._in_block(piece) if index % 2 else self._in_prose(piece)
            for index, piece in enumerate(pieces)
        )
        # Markdown has more ways to spell a link than the pattern knows, such as with entities.
        if any(self._allowed(target) is None for target in _targets(checked)):
            return checked.replace("](", "] (").replace("]:", "] :").replace("<", "<\u200b")
        return checked

    def _in_block(self, code: str) -> str:
        """An example in a code block may name an address, but not pass values to it."""
        return _LINK.sub(lambda link: self._link(link) if "?" in link[0] else link[0], code)

    def _in_prose(self, text: str) -> str:
        pieces, at = [], 0
        while link := _LINK.search(text, at):
            end = link.end()
            if address := link["address"]:
                address = self._without_prose(address)
                end, kept = link.start() + len(address), self._allowed(address) or GONE
            else:
                kept = self._link(link)
            pieces += [text[at : link.start()], kept]
            at = end
        return "".join([*pieces, text[at:]])

    def _link(self, link: re.Match[str]) -> str:
        if link["address"]:
            return self._allowed(link["address"]) or GONE
        label = self._in_prose(link["label"] or link["slack_label"] or "")
        target = self._allowed(link["target"] or link["slack_target"])
        return f"[{label}]({target})" if target else label

    def _allowed(self, address: str) -> str | None:
        """The address as it may be posted; None if the model did not read it."""
        retrieved = self._retrieved.get(_page(address))
        if retrieved:
            self.cited[retrieved] = None
        # The retrieved form is used because a fragment of the model's own could carry data.
        return address if address in self._read else retrieved

    def _without_prose(self, address: str) -> str:
        """The address without the Chinese words that follow it, as no space separates them."""
        if _page(address) in self._retrieved or address in self._read:
            return address
        whole = [link for link in self._retrieved.values() if address.startswith(link)]
        if whole and HAN_CHARACTER.match(address, len(longest := max(whole, key=len))):
            return longest
        prose = _PROSE_AFTER_LINK.search(address)
        return address[: prose.start()] if prose else address


def may_have_links(text: str) -> bool:
    return _LINK.search(text) is not None


def _page(address: str) -> str:
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", address).partition("#")[0].rstrip("/")


def _targets(text: str) -> Iterator[str]:
    """The addresses that a Markdown reader would link to."""
    if not ("](" in text or "]:" in text or "<" in text):
        return
    parser = MarkdownIt("commonmark", {"html": False})
    parser.normalizeLink = str  # type: ignore[method-assign,assignment]
    for block in parser.parse(text):
        for token in block.children or ():
            if target := token.attrGet("href") or token.attrGet("src"):
                yield str(target).removeprefix("mailto:")
