"""Runs a two-node Ray cluster on 127.0.0.1 until standard input closes. It prints its address.

Even with the dashboard and usage statistics off, Ray's dashboard process asks the cloud providers'
metadata addresses where it is, and reports that statistics are off. Jobs do not need that process,
so it is left out.
"""

import inspect
import os
import sys

from ray._private.node import Node
from ray.cluster_utils import Cluster

NODES = 2
OBJECT_STORE_BYTES = 80 * 2**20

assert os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
assert hasattr(Node, "start_api_server")
Node.start_api_server = lambda *_, **__: None

# Newer versions would write a token into the home folder. Older ones have no such option.
has_tokens = "enable_token_auth" in inspect.signature(Cluster).parameters
cluster = Cluster(enable_token_auth=False) if has_tokens else Cluster()
try:
    for _ in range(NODES):
        cluster.add_node(
            num_cpus=1,
            # Or Ray would look for a TPU, and then ask a metadata address about it.
            resources={"TPU": 0},
            node_ip_address="127.0.0.1",
            include_dashboard=False,
            include_log_monitor=False,
            no_monitor=True,
            object_store_memory=OBJECT_STORE_BYTES,
        )
    print(cluster.address, flush=True)
    sys.stdin.read()
finally:
    cluster.shutdown()
