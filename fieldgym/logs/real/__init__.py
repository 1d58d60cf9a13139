"""Logs of a real subsea robot: replaying them through its model, and fitting the model to them.

robot = load_robot("bluerov2")
log = read_log("dive.csv", robot)
print(replay(log, robot).rms)
result = fit([log], robot)          # result.robot, and result.estimates
"""

from fieldgym.logs.real.fitting import fit
from fieldgym.logs.real.reading import read_log, read_logs
from fieldgym.logs.real.replaying import replay

__all__ = ["fit", "read_log", "read_logs", "replay"]
