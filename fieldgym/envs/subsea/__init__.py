"""An ROV with an arm mates electrical plugs on the seabed."""

from fieldgym.envs.core.registry import register, register_baselines, register_kin, register_view

_MISSIONS = {
    "PlugMission": "Fetch a plug from a shelf, mate it, and back away",
    "PlugExtract": "Grasp a mated plug and pull it clear",
    "PlugPanel": "Take the right plug to the right one of three sockets",
}

register(
    "fieldgym/PlugInsert-v0",
    "fieldgym.envs.subsea.insert:PlugInsert",
    scripted="fieldgym.agents.subsea.insert:PlugInsertPolicy",
    summary="Mate a held plug from a floating ROV",
)
register_view("fieldgym/PlugInsert-v0", "fieldgym.envs.subsea.view.base:SubseaView")

register(
    "fieldgym/PlugInsert-v1",
    "fieldgym.envs.subsea.insert:PlugInsertV1",
    scripted="fieldgym.agents.subsea.insertion.feeling:Search",
    summary="Find a socket by touch or sight, in waves, and mate a plug without damage",
)
register_view("fieldgym/PlugInsert-v1", "fieldgym.envs.subsea.view.insert:InsertView")
register_baselines(
    "fieldgym/PlugInsert-v1",
    {
        "proportional": "fieldgym.agents.subsea.insertion.servo:Proportional",
        "admittance": "fieldgym.agents.subsea.insertion.feeling:Admittance",
        "coupled": "fieldgym.agents.subsea.insertion.feeling:Coupled",
        "blind": "fieldgym.agents.subsea.insertion.blind:Blind",
        "oracle": "fieldgym.agents.subsea.insertion.feeling:Oracle",
    },
)

for _name, _summary in _MISSIONS.items():
    register(
        f"fieldgym/{_name}-v0",
        f"fieldgym.envs.subsea.missions:{_name}",
        scripted="fieldgym.agents.subsea.job:PlugJobPolicy",
        summary=_summary,
    )
    register_view(f"fieldgym/{_name}-v0", "fieldgym.envs.subsea.view.job:JobView")

_SUPERVISED_MISSIONS = {
    "PlugMission": "Fetch and mate a plug in waves, by the robot's own sensors, without damage",
    "PlugExtract": "Find, grasp and pull a mated plug in waves, without damage",
    "PlugPanel": "Run a random mission, or your own, among several plugs and sockets",
}
for _name, _summary in _SUPERVISED_MISSIONS.items():
    register(
        f"fieldgym/{_name}-v1",
        f"fieldgym.envs.subsea.missions:{_name}V1",
        scripted="fieldgym.agents.subsea.skills:SkillPolicy",
        summary=_summary,
    )
    register_view(f"fieldgym/{_name}-v1", "fieldgym.envs.subsea.view.job:SupervisedJobView")
    register_baselines(
        f"fieldgym/{_name}-v1",
        {
            "simple": "fieldgym.agents.subsea.skill_baselines:Simple",
            "blind": "fieldgym.agents.subsea.skill_baselines:Blind",
            "oracle": "fieldgym.agents.subsea.skill_baselines:Oracle",
        },
    )
register_kin([f"fieldgym/{_name}-v1" for _name in _SUPERVISED_MISSIONS])

register(
    "fieldgym/PlugTeam-v0",
    "fieldgym.envs.subsea.team:PlugTeam",
    scripted="fieldgym.agents.subsea.team:PlugTeamPolicy",
    team=True,
    summary="Mate a plug in turbid water, guided by a second vehicle over an acoustic link",
)
register_view("fieldgym/PlugTeam-v0", "fieldgym.envs.subsea.view.team:TeamView")

register(
    "fieldgym/PlugTeam-v1",
    "fieldgym.envs.subsea.team:PlugTeamV1",
    scripted="fieldgym.agents.subsea.teamwork.spotted:Team",
    team=True,
    summary="Mate a plug in black water and waves, where only a second vehicle can find the socket",
)
register_view("fieldgym/PlugTeam-v1", "fieldgym.envs.subsea.view.team:TeamViewV1")
register_baselines(
    "fieldgym/PlugTeam-v1",
    {
        "simple": "fieldgym.agents.subsea.teamwork.spotted:Simple",
        "blind": "fieldgym.agents.subsea.teamwork.blind:Blind",
        "oracle": "fieldgym.agents.subsea.teamwork.worker:Oracle",
    },
)
