"""The one parallel loop, and the pools that it runs on: local processes or a Dask cluster."""

from legibly.batch.loop import Failure, run
from legibly.batch.pool import Jobs, Pool, Processes

__all__ = ["Failure", "Jobs", "Pool", "Processes", "run"]
