"""The queue in front of the model, which turns concurrent requests into batches."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, islice

from ..extractor import Extractor
from ..records import Record
from .limits import Limits
from .metrics import Metrics


@dataclass(eq=False)
class _Job:
    """One request's work."""

    waiting: deque[Record]
    threshold: float | None
    answer: asyncio.Future[list[Record]]
    finished: list[Record] = field(default_factory=list)


_Batch = dict[_Job, list[Record]]


class Batcher:
    """Runs one batch at a time, in a thread. What arrives meanwhile makes up the next, so a lone request never waits.

    Requests take turns text by text, so that a large one does not hold up the small ones.
    """

    def __init__(self, extractor: Extractor, limits: Limits, metrics: Metrics) -> None:
        self._extractor, self._limits, self._metrics = extractor, limits, metrics
        self._jobs: deque[_Job] = deque()
        """The requests that are not yet answered, in the order of their turns."""
        self._arrived = asyncio.Event()
        self._thread = ThreadPoolExecutor(1, "model")
        metrics.queued.set_function(self._jobs.__len__)

    def submit(self, records: list[Record], threshold: float | None) -> asyncio.Future[list[Record]]:
        """Queue `records`, or raise `asyncio.QueueFull`. Cancelling the future takes them out of the queue."""
        if len(self._jobs) >= self._limits.queue:
            raise asyncio.QueueFull
        job = _Job(deque(records), threshold, asyncio.get_running_loop().create_future())
        job.answer.add_done_callback(lambda _: self._jobs.remove(job))
        self._jobs.append(job)
        if not records:
            job.answer.set_result([])
        self._arrived.set()
        return job.answer

    async def run(self) -> None:
        """Work off the queue until cancelled."""
        with self._thread:
            while True:
                await self._arrived.wait()
                if batch := self._next_batch():
                    await self._process(batch)
                else:
                    self._arrived.clear()

    def _next_batch(self) -> _Batch:
        """Texts of the request whose turn it is, and of those with the same threshold."""
        jobs = [job for job in self._jobs if not job.answer.done()]
        turns = deque(job for job in jobs if job.threshold == jobs[0].threshold)
        batch: _Batch = {}
        characters = 0
        while turns and characters < self._limits.batch_characters:
            job = turns.popleft()
            record = job.waiting.popleft()
            batch.setdefault(job, []).append(record)
            characters += len(record.text)
            if job.waiting:
                turns.append(job)
        return batch

    async def _process(self, batch: _Batch) -> None:
        records, threshold = list(chain(*batch.values())), next(iter(batch)).threshold
        self._metrics.batch_texts.observe(len(records))
        running = asyncio.wrap_future(self._thread.submit(self._extractor.extract, records, threshold=threshold))
        await asyncio.wait([running])
        if error := running.exception():
            for job, share in batch.items():
                if job.answer.done():  # its client has left
                    continue
                if len(batch) == 1:
                    job.answer.set_exception(error)
                else:  # alone, only the request that is at fault fails
                    await self._process({job: share})
        else:
            results = iter(running.result())
            for job, share in batch.items():
                self._deliver(job, list(islice(results, len(share))))

    def _deliver(self, job: _Job, records: list[Record]) -> None:
        if job.answer.done():
            return
        job.finished += records
        if job.waiting:  # it has had its turn
            self._jobs.remove(job)
            self._jobs.append(job)
        else:
            job.answer.set_result(job.finished)
