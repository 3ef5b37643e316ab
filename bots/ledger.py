"""The names under which version 0.1 offered `bots.post_log`. Platforms written for it use them."""

from bots.post_log import Post, RateLimited, Undeliverable, waiting_out
from bots.post_log import PostLog as Ledger

__all__ = ["Ledger", "Post", "RateLimited", "Undeliverable", "waiting_out"]
