"""The runner: jobs on threads here, or on any `concurrent.futures.Executor`."""

import math
import pickle
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import cloudpickle
import numba

from .jobs import Failure, Job, Run

RUNS_A_CORE = 16  # keep it busy; to read further clips meanwhile would only take memory


def run_jobs(
    jobs: list[Job], executor: Executor | None, show: Callable[[int], Any]
) -> Generator[tuple[Run, Any]]:
    """Each run with its outcome, as the jobs end. `show` hears how many frames have been played.

    Timing jobs go one at a time. A job that dies with its worker is tried again, a run at a time.
    """
    cores, runs = numba.get_num_threads(), sum(len(job.runs) for job in jobs)
    alone = not any(job.conventions for job in jobs)
    waiting, played = jobs[::-1], 0
    flying: dict[Future[Any], Job] = {}
    with ExitStack() as stack:
        # Here, one pool reads clips and another feeds models, so that every core has work whether
        # a study has one clip and many settings, or the reverse.
        each = cores if alone else max(1, cores // max(1, runs))
        limit: dict[str, Any] = {"initializer": numba.set_num_threads, "initargs": (each,)}
        feeders = stack.enter_context(ThreadPoolExecutor(cores, **limit))
        at_once = 1 if alone else min(cores, math.ceil(cores * RUNS_A_CORE * len(jobs) / runs))
        readers = stack.enter_context(ThreadPoolExecutor(at_once, **limit))
        try:
            while waiting or flying:
                while waiting and not (alone and flying):
                    job = waiting.pop()
                    if executor is None:
                        flying[readers.submit(job, map if alone else feeders.map)] = job
                    else:
                        flying[_send(job, executor)] = job
                for future in wait(flying, 0.25, FIRST_COMPLETED).done:
                    job = flying.pop(future)
                    error = future.exception()
                    if error and not isinstance(error, Exception):
                        raise error
                    if error and len(job.runs) > 1:
                        waiting += [replace(job, runs=[run], played=0) for run in job.runs]
                        continue
                    played += job.frames
                    outcomes = [Failure.of(error)] if error else future.result()
                    yield from zip(job.runs, outcomes, strict=True)
                show(played + sum(job.played for job in flying.values()))
        finally:
            for future, job in flying.items():
                job.stopped = not future.cancel()


def _send(job: Job, executor: Executor) -> Future[Any]:
    try:
        # The standard pickle would refuse lambdas, and classes defined in a notebook.
        near = isinstance(executor, ThreadPoolExecutor)
        return executor.submit(_on_worker, job if near else cloudpickle.dumps(job))
    except Exception as error:
        refused: Future[Any] = Future()
        refused.set_exception(error)
        return refused


def _on_worker(sent: Job | bytes) -> list[Any]:
    job, threads = pickle.loads(sent) if isinstance(sent, bytes) else sent, numba.get_num_threads()
    numba.set_num_threads(1 if job.conventions else threads)  # other cores have their own workers
    try:
        return job()
    finally:
        numba.set_num_threads(threads)
