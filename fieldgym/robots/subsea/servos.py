"""A speed servo for each joint of an arm, from what its model says of limits and inertias."""

import dataclasses
import math
from collections.abc import Sequence

import mujoco
import numpy as np

from fieldgym.io.errors import InputError
from fieldgym.physics.marine.arm import is_speed_servo
from fieldgym.robots.subsea.description import ArmTable
from fieldgym.sim.arrays import Floats

# Each pair is for a hinge and for a slide. All are assumed.
_SPEEDS = (0.5, 0.1)  # rad/s and m/s, where the model gives none
_FULL_EFFORT_AT = (0.04, 0.01)  # rad and m of error
_FREE_RANGE = (2 * math.pi, 1.0)  # rad and m either way, for a joint without limits

_LEAST_FREQUENCY = 10.0  # rad/s of a servo with its heaviest load
_DAMPING_RATIO = 0.7
_LONGEST_TIMESTEP = 0.01  # s at which the servos must be stable
_SPARE_EFFORT = 2.0  # an unrated joint has this times what holds the arm out in air
_LEAST_EFFORT_SHARE = 0.15  # and at least this share of the strongest
_SAMPLED_POSTURES = 40
_HARD_LIMIT = (0.99, 0.9999, 0.01, 0.5, 2)  # solimp


@dataclasses.dataclass(frozen=True)
class Rating:
    """A joint's most effort and speed, or `None` where its model does not say."""

    effort: float | None
    speed: float | None


def rating(model: mujoco.MjModel, joint_name: str, speed: float | None) -> Rating:
    """Read a joint's own limit on force, and the limits of any actuator on it."""
    joint = model.joint(joint_name).id
    efforts = [model.jnt_actfrcrange[joint, 1]] if model.jnt_actfrclimited[joint] else []
    on_joint = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    for actuator in np.flatnonzero(on_joint & (model.actuator_trnid[:, 0] == joint)):
        gear = abs(model.actuator_gear[model.actuator_outadr[actuator], 0])
        most_control = model.actuator_ctrlrange[model.actuator_ctrladr[actuator], 1]
        _, stiffness, damping = -model.actuator_biasprm[actuator, :3]
        if model.actuator_forcelimited[actuator]:
            efforts.append(gear * model.actuator_forcerange[actuator, 1])
        if most_control <= 0 or gear == 0:
            continue
        integrates = model.actuator_dyntype[actuator] == mujoco.mjtDyn.mjDYN_INTEGRATOR
        if integrates or (damping and not stiffness):  # its control is a speed
            speed = float(most_control / gear)
        elif not stiffness:  # its control is a force
            efforts.append(gear * model.actuator_gainprm[actuator, 0] * most_control)
    return Rating(min((float(effort) for effort in efforts if effort > 0), default=None), speed)


def fit_servos(
    spec: mujoco.MjSpec,
    joints: Sequence[str],
    ratings: Sequence[Rating],
    arm: ArmTable,
    notes: list[str],
) -> None:
    """Give each joint an `intvelocity` of its name, unless the model already has them all."""
    for key, values in (("efforts", arm.efforts), ("speeds", arm.speeds)):
        if values and len(values) != len(joints):
            raise InputError(f"in [arm]: {key} must have one entry for each of {', '.join(joints)}")
    model = spec.compile()
    if all(_has_servo(model, name) for name in joints):
        for name, effort in zip(joints, arm.efforts, strict=False):
            spec.actuator(name).forcerange = (-effort, effort)
        for name, speed in zip(joints, arm.speeds, strict=False):
            spec.actuator(name).ctrlrange = (-speed, speed)
        return

    for actuator in spec.actuators:
        if actuator.target in joints:
            spec.delete(actuator)
    inertias, weights = _heaviest_loads(model, joints)
    needed = _SPARE_EFFORT * np.maximum(weights, _LEAST_EFFORT_SHARE * weights.max())
    for number, (name, rated) in enumerate(zip(joints, ratings, strict=True)):
        slides = spec.joint(name).type == mujoco.mjtJoint.mjJNT_SLIDE
        effort = arm.efforts[number] if arm.efforts else rated.effort or needed[number]
        speed = arm.speeds[number] if arm.speeds else rated.speed or _SPEEDS[slides]
        _add_servo(spec, model.joint(name).id, model, effort, speed, inertias[number])

    notes.append("Each joint has a speed servo, with gains from its effort and its load.")
    unrated = [name for name, rated in zip(joints, ratings, strict=True) if rated.effort is None]
    if unrated and not arm.efforts:
        notes.append(
            f"The model gives no effort for {', '.join(unrated)}: each has twice what holds the "
            "arm out in air. Set `efforts` under [arm]."
        )
    if any(rated.speed is None for rated in ratings) and not arm.speeds:
        notes.append(
            f"A joint whose model gives no top speed has {_SPEEDS[0]} rad/s or {_SPEEDS[1]} m/s. "
            "Set `speeds` under [arm]."
        )
    endless = [name for name in joints if not model.joint(name).limited]
    if endless:
        notes.append(f"{', '.join(endless)} had no limits, and may go a turn or 1 m either way.")


def _has_servo(model: mujoco.MjModel, name: str) -> bool:
    actuator = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_ACTUATOR, name)
    joint = model.joint(name)
    return actuator >= 0 and bool(joint.limited) and is_speed_servo(model, actuator, joint.id)


def _range(model: mujoco.MjModel, joint: int) -> Floats:
    if model.jnt_limited[joint]:
        return model.jnt_range[joint]
    slides = bool(model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE)
    return model.qpos0[model.jnt_qposadr[joint]] + np.array([-1, 1]) * _FREE_RANGE[slides]


def _heaviest_loads(model: mujoco.MjModel, joints: Sequence[str]) -> tuple[Floats, Floats]:
    """The most inertia, and the most weight, that each joint bears over some postures."""
    ids = [model.joint(name).id for name in joints]
    dofs = model.jnt_dofadr[ids]
    low, high = np.transpose([_range(model, joint) for joint in ids])
    data = mujoco.MjData(model)
    inertias = np.zeros(len(ids))
    weights = np.zeros(len(ids))
    for posture in np.random.default_rng(0).uniform(low, high, (_SAMPLED_POSTURES, len(ids))):
        data.qpos[model.jnt_qposadr[ids]] = posture
        inertias = np.maximum(inertias, diagonal_inertia(model, data)[dofs])
        mujoco.mj_fwdVelocity(model, data)
        weights = np.maximum(weights, np.abs(data.qfrc_bias[dofs]))
    return inertias, weights


def diagonal_inertia(model: mujoco.MjModel, data: mujoco.MjData) -> Floats:
    """(nv,), the diagonal of the mass matrix at `data.qpos`."""
    mujoco.mj_fwdPosition(model, data)
    return data.M[model.M_rowadr + model.M_rownnz - 1]  # each sparse row ends on the diagonal


def _add_servo(
    spec: mujoco.MjSpec,
    number: int,
    model: mujoco.MjModel,
    effort: float,
    speed: float,
    inertia: float,
) -> None:
    joint = spec.joint(model.joint(number).name)
    slides = joint.type == mujoco.mjtJoint.mjJNT_SLIDE
    limits = _range(model, number)
    stiffness = max(effort / _FULL_EFFORT_AT[slides], inertia * _LEAST_FREQUENCY**2)
    # A geared joint has a rotor's inertia. This much keeps a saturated servo stable.
    joint.armature = max(joint.armature, 2 * stiffness * _LONGEST_TIMESTEP**2)
    damping = 2 * _DAMPING_RATIO * math.sqrt(stiffness * (inertia + joint.armature))

    joint.limited = mujoco.mjtLimited.mjLIMITED_TRUE
    joint.range = np.degrees(limits) if joint.compiler.degree and not slides else limits
    joint.solimp_limit = _HARD_LIMIT
    joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
    joint.actgravcomp = False

    servo = spec.add_actuator(name=joint.name, target=joint.name)
    servo.trntype = mujoco.mjtTrn.mjTRN_JOINT
    servo.set_to_intvelocity(kp=stiffness, kv=damping)
    servo.gear = (1, 0, 0, 0, 0, 0)
    servo.actrange = limits
    servo.ctrlrange = (-speed, speed)
    servo.forcerange = (-effort, effort)
    servo.actlimited = servo.ctrllimited = servo.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE
