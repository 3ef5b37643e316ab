"""What /metrics reports."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from bots.platform import Request
from graph.answer import Step

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)


class Metrics:
    """The Prometheus counters, gauges and histograms of one process."""

    def __init__(self) -> None:
        self.registry = ours = CollectorRegistry()
        ProcessCollector(registry=ours)
        self.depth = Gauge("docmind_queue_depth", "Questions without an answer yet", registry=ours)
        self.age = Gauge("docmind_queue_age_seconds", "Age of the oldest of them", registry=ours)
        self.errors = Counter("docmind_errors", "Failures, by where", ["kind"], registry=ours)
        self._questions = Counter(
            "docmind_questions", "Questions finished", ["platform", "outcome"], registry=ours
        )
        self._tokens = Counter("docmind_tokens", "Model tokens", ["direction"], registry=ours)
        self._nodes = Histogram(
            "docmind_node_seconds", "Time in a node", ["node"], buckets=_SECONDS, registry=ours
        )
        self._waits = Histogram(
            "docmind_answer_seconds", "From asking to the answer", buckets=_SECONDS, registry=ours
        )
        for kind in ("model", "tool", "delivery", "gateway"):
            self.errors.labels(kind)  # exports a zero, which rate() needs to see the first error

    def step(self, step: Step) -> None:
        self._nodes.labels(step.node).observe(step.seconds)
        self._tokens.labels("in").inc(step.tokens_in)
        self._tokens.labels("out").inc(step.tokens_out)
        if step.failed:
            self.errors.labels("tool" if step.tool else "model").inc()

    def finished(self, request: Request, outcome: str) -> None:
        self._questions.labels(request.platform, outcome).inc()
        self._waits.observe(max(time.time() - request.asked_at, 0))
        if outcome in ("undeliverable", "given_up"):
            self.errors.labels("delivery").inc()
