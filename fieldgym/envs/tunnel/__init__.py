"""A team of rovers searches tunnels on a limited radio."""

from fieldgym.envs.core.registry import register, register_baselines, register_view

register(
    "fieldgym/TunnelSearch-v0",
    "fieldgym.envs.tunnel.search:TunnelSearch",
    scripted="fieldgym.agents.tunnel.search:TunnelSearchPolicy",
    team=True,
    summary="Search tunnels as a team, and get the reports out by radio",
)
register_view("fieldgym/TunnelSearch-v0", "fieldgym.envs.tunnel.view:TunnelView")

register(
    "fieldgym/TunnelSearch-v1",
    "fieldgym.envs.tunnel.routing.task:TunnelSearchV1",
    scripted="fieldgym.agents.tunnel.routing:RoutingPolicy",
    team=True,
    summary="Choose branches and drop relays as a team, knowing only what the radio brings",
)
register_view("fieldgym/TunnelSearch-v1", "fieldgym.envs.tunnel.view:TunnelView")
register_baselines(
    "fieldgym/TunnelSearch-v1",
    {
        "simple": "fieldgym.agents.tunnel.simple:NearestBranch",
        "oracle": "fieldgym.agents.tunnel.oracle:Oracle",
    },
)
