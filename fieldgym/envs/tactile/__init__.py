"""The iCub's hand, with its skin, feels and lifts YCB objects."""

from fieldgym.envs.core.registry import register, register_baselines, register_view

register(
    "fieldgym/HapticExplore-v0",
    "fieldgym.envs.tactile.explore:HapticExplore",
    scripted="fieldgym.agents.tactile.explore:HapticExplorePolicy",
    summary="Feel an unknown object with the iCub's hand, then name it",
)
register_view("fieldgym/HapticExplore-v0", "fieldgym.envs.tactile.view:HapticExploreView")

register(
    "fieldgym/HapticExplore-v1",
    "fieldgym.envs.tactile.finishes:HapticExploreV1",
    scripted="fieldgym.agents.tactile.search:SearchPolicy",
    summary="Search an object with the skin for the feature that sets it apart, then name it",
)
register_view("fieldgym/HapticExplore-v1", "fieldgym.envs.tactile.view:HapticExploreV1View")
register_baselines(
    "fieldgym/HapticExplore-v1",
    {
        "simple": "fieldgym.agents.tactile.simple:OnePress",
        "oracle": "fieldgym.agents.tactile.rolling:Oracle",
    },
)

register(
    "fieldgym/TactileGrasp-v0",
    "fieldgym.envs.tactile.grasp:TactileGrasp",
    scripted="fieldgym.agents.tactile.grasp:TactileGraspPolicy",
    summary="Lift an unknown object without dropping or crushing it",
)
register_view("fieldgym/TactileGrasp-v0", "fieldgym.envs.tactile.view:TactileGraspView")

register(
    "fieldgym/TactileGrasp-v1",
    "fieldgym.envs.tactile.filling:TactileGraspV1",
    scripted="fieldgym.agents.tactile.filling:FeelingGrip",
    summary="Lift a fragile container, and feel it slip as it is filled",
)
register_view("fieldgym/TactileGrasp-v1", "fieldgym.envs.tactile.filling_view:FillingView")
register_baselines(
    "fieldgym/TactileGrasp-v1",
    {
        "blind": "fieldgym.agents.tactile.encoder_grip:EncoderGrip",
        "fixed": "fieldgym.agents.tactile.filling:FixedGrip",
        "weighing": "fieldgym.agents.tactile.filling:WeighingGrip",
        "oracle": "fieldgym.agents.tactile.filling:Oracle",
    },
)

register(
    "fieldgym/BrailleRead-v0",
    "fieldgym.envs.tactile.braille.task:BrailleRead",
    scripted="fieldgym.agents.tactile.braille:BraillePolicy",
    summary="Slide a fingertip along a line of Braille, and type its letters",
)
register_view("fieldgym/BrailleRead-v0", "fieldgym.envs.tactile.braille.view:BrailleView")
register_baselines(
    "fieldgym/BrailleRead-v0",
    {
        "simple": "fieldgym.agents.tactile.simple:ThresholdReader",
        "oracle": "fieldgym.agents.tactile.braille:Oracle",
    },
)
