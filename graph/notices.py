"""The bot's own messages that several parts of the graph share."""

from config.messages import Message

NOT_WAITING = Message(
    "That is no longer waiting: it has expired, or a newer question took its place. Ask again."
)


MODEL_FILTERED = Message(
    "The provider's content filter blocked the model's answer. Try other words."
)
MODEL_TOO_LONG = Message(
    "This does not fit the model's context, even without the thread's history. Ask a shorter "
    "question, or have LLM_CONTEXT_TOKENS checked."
)
