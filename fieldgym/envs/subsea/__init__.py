"""An ROV with an arm mates electrical plugs on the seabed."""

from fieldgym.envs.registry import register

register(
    "fieldgym/PlugInsert-v0",
    "fieldgym.envs.subsea.insert:PlugInsert",
    scripted="fieldgym.agents.plug_insert:PlugInsertPolicy",
    summary="Mate a held plug from a floating ROV",
)
