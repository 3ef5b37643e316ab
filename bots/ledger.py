"""The names under which version 0.1 offered `bots.post_log`. Platforms written for it use them."""

from bots.post_log import Post, Undeliverable
from bots.post_log import PostLog as Ledger
from bots.retries import RateLimited
from bots.retries import retry_rate_limited as waiting_out

__all__ = ["Ledger", "Post", "RateLimited", "Undeliverable", "waiting_out"]
