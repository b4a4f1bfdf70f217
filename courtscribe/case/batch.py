"""Mapping a function over jobs, in process or on Ray. A failed job does not stop the others."""

import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from unittest.mock import patch

from courtscribe.errors import CourtscribeError

LOCAL = "local"
_MAX_QUEUED_TASKS = 256
_LOCAL_RAY_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this binds Ray to the loopback address on every operating system.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Without authentication, any user of this machine could run code in the Ray instance.
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}


@dataclass(frozen=True)
class Cluster:
    address: str = LOCAL
    workers: int = 2
    """The worker count of a local Ray instance. The workers share this machine's cores."""


@dataclass(frozen=True)
class Outcome[Job, Result]:
    job: Job
    result: Result | None = None
    failure: str | None = None


def run_batch[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], cluster: Cluster | None = None
) -> Iterator[Outcome[Job, Result]]:
    """Yield outcomes in the order of `jobs`. File paths must be valid on every cluster node."""
    if cluster is None:
        return (_run_job(function, job, len(jobs) == 1) for job in jobs)
    return _run_on_ray(function, jobs, cluster)


def _run_job[Job, Result](
    function: Callable[[Job], Result], job: Job, is_only_job: bool = False
) -> Outcome[Job, Result]:
    try:
        return Outcome(job, function(job))
    except CourtscribeError as error:
        return Outcome(job, failure=str(error))
    except OSError as error:
        return Outcome(
            job, failure=f"{job}: {error}. Check the path, its permissions and the free space."
        )
    # The exception's message might quote testimony, and Ray would log it.
    except Exception as error:
        if is_only_job:
            raise
        return Outcome(
            job, failure=f"{job}: failed with {type(error).__name__}. Run it alone to see more."
        )


def _run_on_ray[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], cluster: Cluster
) -> Iterator[Outcome[Job, Result]]:
    is_local = cluster.address == LOCAL
    os.environ.update(_LOCAL_RAY_ENVIRONMENT if is_local else {"RAY_USAGE_STATS_ENABLED": "0"})
    try:
        import ray
    except ImportError as error:
        raise CourtscribeError("Ray is not installed. Install the ray extra.") from error

    cores_per_worker = max(1, (os.cpu_count() or 1) // cluster.workers) if is_local else 2
    local_options = {
        "num_cpus": cores_per_worker * cluster.workers,
        "include_dashboard": False,
        "object_store_memory": 2**28,
    }
    try:
        # Even with usage statistics off, Ray's dashboard process queries cloud metadata
        # endpoints to detect its host, and no setting prevents that process from starting.
        with patch("ray._private.node.Node.start_api_server"):
            ray.init(
                cluster.address,
                logging_level="ERROR",
                log_to_driver=False,
                **(local_options if is_local else {}),
            )
    except ConnectionError as error:
        raise CourtscribeError(
            f"No Ray cluster responds at {cluster.address}. Check the address."
        ) from error
    try:
        # Ray reuses worker processes, so loaded models persist between tasks.
        task = ray.remote(_run_job).options(num_cpus=cores_per_worker, max_retries=1)
        pending = [task.remote(function, job) for job in jobs[:_MAX_QUEUED_TASKS]]
        for index, job in enumerate(jobs):
            if index + _MAX_QUEUED_TASKS < len(jobs):
                pending.append(task.remote(function, jobs[index + _MAX_QUEUED_TASKS]))
            try:
                yield ray.get(pending.pop(0))
            except ray.exceptions.RayError:
                yield Outcome(
                    job,
                    failure=f"{job}: its worker died twice. Check the free memory.",
                )
    finally:
        ray.shutdown()
