"""What the server counts for Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60
_TEXTS = [2**power for power in range(10)]


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("setie_requests", "Requests to extract, by status.", ["status"], registry=registry)
        self.seconds = Histogram(
            "setie_request_seconds", "Time from queueing a request to its answer.", buckets=_SECONDS, registry=registry
        )
        self.batch_texts = Histogram("setie_batch_texts", "Texts in a batch.", buckets=_TEXTS, registry=registry)
        self.queued = Gauge("setie_queued_requests", "Requests accepted and not yet answered.", registry=registry)
