"""A team of rovers searches tunnels on a limited radio."""

from fieldgym.envs.core.registry import register, register_view

register(
    "fieldgym/TunnelSearch-v0",
    "fieldgym.envs.tunnel.search:TunnelSearch",
    scripted="fieldgym.agents.tunnel.search:TunnelSearchPolicy",
    team=True,
    summary="Search tunnels as a team, and get the reports out by radio",
)
register_view("fieldgym/TunnelSearch-v0", "fieldgym.envs.tunnel.view:TunnelView")
