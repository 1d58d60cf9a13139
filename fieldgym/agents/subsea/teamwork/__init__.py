"""The hand-written policies of PlugTeam-v1: the team, an oracle, and a worker without a link."""
