"""What a question's model calls cost in money."""


def dollars(cost: float | None) -> str:
    """With enough decimals to show that a small cost is not nothing."""
    if cost is None:
        return "-"
    return (
        f"${cost:,.2f}" if cost >= 1 or not cost else f"${cost:.4f}" if cost >= 1e-4 else "<$0.0001"
    )
