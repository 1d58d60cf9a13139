"""An electric car follows drive cycles, laps circuits and swerves round an obstacle."""

from fieldgym.envs.core.registry import register, register_baselines, register_view

register(
    "fieldgym/EVDriveCycle-v0",
    "fieldgym.envs.vehicle.drive_cycle:DriveCycle",
    scripted="fieldgym.agents.vehicle.drive_cycle:DriveCyclePolicy",
    summary="Follow a speed schedule on the least energy",
)
register_view("fieldgym/EVDriveCycle-v0", "fieldgym.envs.vehicle.view.drive_cycle:DriveCycleView")
register_baselines(
    "fieldgym/EVDriveCycle-v0",
    {
        "simple": "fieldgym.agents.vehicle.simple:SpeedFeedback",
        "oracle": "fieldgym.agents.vehicle.drive_cycle_oracle:Oracle",
    },
)

register(
    "fieldgym/EVTrack-v0",
    "fieldgym.envs.vehicle.track:Lap",
    scripted="fieldgym.agents.vehicle.track:TrackPolicy",
    summary="Lap a circuit fast without leaving it",
)
register_baselines(
    "fieldgym/EVTrack-v0",
    {
        "simple": "fieldgym.agents.vehicle.simple:CentrePursuit",
        "oracle": "fieldgym.agents.vehicle.track:Oracle",
        "racing": "fieldgym.agents.vehicle.racing:Racing",
    },
)
register_view("fieldgym/EVTrack-v0", "fieldgym.envs.vehicle.view.track:LapView")

register(
    "fieldgym/EVLaneChange-v0",
    "fieldgym.envs.vehicle.lane_change:LaneChange",
    scripted="fieldgym.agents.vehicle.lane_change:LaneChangePolicy",
    summary="Swerve through the ISO 3888-2 course on any surface",
)
register_view("fieldgym/EVLaneChange-v0", "fieldgym.envs.vehicle.view.lane_change:LaneChangeView")
register_baselines(
    "fieldgym/EVLaneChange-v0",
    {
        "simple": "fieldgym.agents.vehicle.simple:LanePursuit",
        "oracle": "fieldgym.agents.vehicle.lane_change_oracle:Oracle",
    },
)

register(
    "fieldgym/EVConvoy-v0",
    "fieldgym.envs.vehicle.convoy:Convoy",
    scripted="fieldgym.agents.vehicle.convoy:ConvoyPolicy",
    team=True,
    summary="Follow a hard-braking leader closely, on a lossy radio",
)
register_view("fieldgym/EVConvoy-v0", "fieldgym.envs.vehicle.view.convoy:ConvoyView")

register(
    "fieldgym/EVConvoy-v1",
    "fieldgym.envs.vehicle.convoy_stop:ConvoyStop",
    scripted="fieldgym.agents.vehicle.convoy_stop:Warned",
    team=True,
    summary="Survive a hard stop at 5 m apart, where only a warning by radio comes in time",
)
register_view("fieldgym/EVConvoy-v1", "fieldgym.envs.vehicle.view.convoy:ConvoyStopView")
register_baselines(
    "fieldgym/EVConvoy-v1",
    {
        "simple": "fieldgym.agents.vehicle.simple:Platooning",
        "blind": "fieldgym.agents.vehicle.convoy_stop:Blind",
        "blind_timed": "fieldgym.agents.vehicle.convoy_timed:Timed",
        "blind_trained": "fieldgym.agents.vehicle.convoy_stop:TrainedBlind",
        "oracle": "fieldgym.agents.vehicle.convoy_stop:Oracle",
    },
)

register(
    "fieldgym/EVEcoDrive-v0",
    "fieldgym.envs.vehicle.eco.task:EcoDrive",
    scripted="fieldgym.agents.vehicle.eco.drivers:GreenWave",
    summary="Arrive on time through hills, lights and traffic, on the least energy",
)
register_view("fieldgym/EVEcoDrive-v0", "fieldgym.envs.vehicle.view.eco_drive:EcoDriveView")
register_baselines(
    "fieldgym/EVEcoDrive-v0",
    {
        "cruise": "fieldgym.agents.vehicle.eco.drivers:Cruise",
        "oracle": "fieldgym.agents.vehicle.eco.oracle:Oracle",
    },
)
