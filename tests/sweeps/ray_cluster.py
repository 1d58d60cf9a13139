"""Runs a two-node Ray cluster on 127.0.0.1 until standard input closes. It prints its address.

Even with the dashboard and usage statistics off, Ray's dashboard process asks the cloud providers' metadata
addresses where it is, and reports that statistics are off. Jobs do not need that process, so it is left out.
"""

import os
import sys

from ray._private.node import Node
from ray.cluster_utils import Cluster

assert (
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
)
assert hasattr(Node, "start_api_server")
Node.start_api_server = lambda *_, **__: None

cluster = Cluster(enable_token_auth=False)
try:
    for _ in range(2):
        cluster.add_node(
            num_cpus=1,
            resources={
                "TPU": 0
            },  # or Ray would look for one, and then ask a metadata address about it
            node_ip_address="127.0.0.1",
            include_dashboard=False,
            include_log_monitor=False,
            no_monitor=True,
            object_store_memory=80 << 20,
        )
    print(cluster.address, flush=True)
    sys.stdin.read()
finally:
    cluster.shutdown()
