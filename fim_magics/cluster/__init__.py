"""SON's two passes as Dask tasks."""

from fim_magics.cluster.passes import Cluster

__all__ = ["Cluster"]
