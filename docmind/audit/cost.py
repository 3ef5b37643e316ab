"""What a question's model calls cost in money."""

from collections.abc import Sequence
from contextlib import suppress

from config.settings import Settings
from graph.answer import Step


class PriceList:
    """The operator's own prices, or else the list that the package genai-prices maintains."""

    def __init__(self, settings: Settings) -> None:
        models = (
            (settings.fallback_endpoint, settings.llm_fallback_prices),
            (settings.endpoint, settings.llm_prices),
        )
        self._models = {each.model: (each.base_url, prices) for each, prices in models if each}

    def load(self) -> None:
        """Reads the list now if a model will need it, so that the first answer does not wait."""
        for model in self._models:
            self._cost(Step(node="agent", state="respond", model=model))

    def cost(self, steps: Sequence[Step]) -> float | None:
        """In US dollars. None if any call has no known price, since a part would understate it."""
        costs = [self._cost(step) for step in steps if step.tokens_in or step.tokens_out]
        known = [each for each in costs if each is not None]
        return round(sum(known), 8) if len(known) == len(costs) else None

    def _cost(self, step: Step) -> float | None:
        if not step.model:
            return None
        url, prices = self._models.get(step.model, (None, None))
        cached = min(step.tokens_cached, step.tokens_in)
        if prices:
            read = (step.tokens_in - cached) * prices.input + cached * prices.cached_input
            return (read + step.tokens_out * prices.output) / 1e6
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=step.tokens_in, cache_read_tokens=cached, output_tokens=step.tokens_out
        )
        # Behind a proxy the URL names no provider, and the model's maker is taken for it.
        for provider_url in dict.fromkeys((url, None)):
            with suppress(LookupError, ValueError):
                return float(
                    calc_price(usage, step.model, provider_api_url=provider_url).total_price
                )
        return None


def dollars(cost: float | None) -> str:
    """With enough decimals to show that a small cost is not nothing."""
    if cost is None:
        return "-"
    return (
        f"${cost:,.2f}" if cost >= 1 or not cost else f"${cost:.4f}" if cost >= 1e-4 else "<$0.0001"
    )
