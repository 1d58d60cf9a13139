"""Putting a hull, an arm and a gripper together, from one model or from three.

Whatever the files call them, the result has a floating body "rov", a body "arm_base" on it with the
hull's axes, and a body "palm" at the arm's end with the site "tool".
"""

import dataclasses
import math
from pathlib import Path

import mujoco
import numpy as np

from fieldgym.io.errors import InputError, blaming, unknown
from fieldgym.robots.subsea import servos, shapes
from fieldgym.robots.subsea.description import ArmTable, Description, GripperTable, HullTable
from fieldgym.robots.subsea.models import ModelFile, graft, lineage, read_model, subtree
from fieldgym.sim import rotations
from fieldgym.sim.pose import Pose
from fieldgym.sim.specs import find

HULL, ARM_BASE, PALM, TOOL, JAWS = "rov", "arm_base", "palm", "tool", "jaws"
#: The prefix of a grafted arm's bodies, geoms, sites and cameras, which keeps them from clashing
#: with a scene's. Its joints keep their names.
ARM_PREFIX = "arm/"

_FEWEST_JOINTS, _MOST_JOINTS = 4, 8
_LONGEST_LINK = 10.0  # m. A link beyond this is probably in millimetres.
_FACING_AHEAD = (0.0, math.pi / 2, 0.0)  # roll, pitch and yaw that turn +z to +x
_ON_FLANGE = Pose(attitude=(math.sqrt(0.5), 0, -math.sqrt(0.5), 0))  # turns +x to +z
_ONE_AXIS = (mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE)


@dataclasses.dataclass(frozen=True)
class Assembly:
    """A robot's model before the water is in it.

    Attributes:
        joints: The arm's, from the base outwards.
        ratings: What the arm's file says of each joint's effort and speed.
        gripper_borrowed: Whether the gripper came from another model than the arm.
    """

    spec: mujoco.MjSpec
    joints: tuple[str, ...]
    ratings: list[servos.Rating]
    gripper_borrowed: bool


def assemble(description: Description, notes: list[str]) -> Assembly:
    """Join the description's models. What had to be decided is added to `notes`."""
    hull, arm, gripper = description.hull, description.arm, description.gripper
    source = read_model(Path(arm.model))
    borrowed = gripper.model != arm.model
    flange_body = _flange_body(source, arm.flange)
    end = flange_body if borrowed else _palm(source, gripper)
    path = _arm_path(end, hull.body)
    joints = _chain_joints(source, path, arm.flange)
    model = source.compile()
    _check_lengths(source, model, path[0])
    ratings = [servos.rating(model, name, source.speeds.get(name)) for name in joints]

    carrier = path[0].parent
    is_on_hull = hull.model == arm.model and carrier.name == hull.body and len(carrier.bodies) == 1
    if is_on_hull and not borrowed and _is_plain_base(model, path[0]) and arm.mount_rpy is None:
        spec = source.spec
        _fit_hull(spec, hull)
        if arm.mount is not None:
            path[0].pos = arm.mount
    else:
        spec = _bare_hull(hull)
        shapes.adopt_inertias(source.spec, model)
        flange = _flange_pose(model, arm.flange)
        mount = _mount(spec, arm, model, path[0], notes)
        _trim_arm(source.spec, path, joints, end if not borrowed else None, notes)
        if borrowed:
            _put_gripper(source.spec, flange_body, flange, gripper)
            notes.append(f"The gripper of {Path(gripper.model).name} is on {arm.flange!r}.")
        base = spec.body(HULL).add_body(name=ARM_BASE, pos=mount.position)
        path[0].pos = (0, 0, 0)
        graft(spec, base.add_frame(quat=mount.attitude), source.spec, path[0], "arm")
        _exclude_hull(spec, joints)
    spec.body(gripper.body).name = PALM
    return Assembly(spec, joints, ratings, borrowed)


def _flange_body(source: ModelFile, flange: str) -> mujoco.MjsBody:
    spec = source.spec
    site = spec.site(flange) if flange else None
    body = spec.body(flange) if flange and site is None else site and site.parent
    if body is None:
        names = [each.name for each in (*spec.bodies[1:], *spec.sites)]
        raise InputError(f"in [arm]: {unknown('flange', flange, reversed(names))}")
    return body


def _flange_pose(model: mujoco.MjModel, flange: str) -> Pose:
    """The flange in its body's frame."""
    if mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_SITE, flange) < 0:
        return Pose()
    site = model.site(flange)
    return Pose(site.pos, site.quat)


def _palm(source: ModelFile, gripper: GripperTable) -> mujoco.MjsBody:
    with blaming(f"in [gripper]: {source.path}"):
        palm = find(source.spec, "body", gripper.body)
        tool = find(source.spec, "site", TOOL)
        find(source.spec, "actuator", JAWS)
        for pad in gripper.pads:
            find(source.spec, "geom", pad)
    if tool.parent.name != palm.name:
        raise InputError(f"in [gripper]: site {TOOL!r} must be on body {palm.name!r}")
    return palm


def _arm_path(end: mujoco.MjsBody, hull_name: str) -> list[mujoco.MjsBody]:
    """The bodies from the arm's base to its end, without any vehicle that carries them."""
    path = lineage(end)
    for number, body in enumerate(path[:-1]):
        floats = any(joint.type == mujoco.mjtJoint.mjJNT_FREE for joint in body.joints)
        if path[number + 1].name == ARM_BASE or (floats and body.name == hull_name):
            return path[number + 1 :]
    return path


def _chain_joints(source: ModelFile, path: list[mujoco.MjsBody], flange: str) -> tuple[str, ...]:
    joints = [joint for body in path for joint in body.joints]
    joints = [joint for joint in joints if joint.type != mujoco.mjtJoint.mjJNT_FREE]
    for number, joint in enumerate(joints, 1):
        joint.name = joint.name or f"joint{number}"
        if joint.type not in _ONE_AXIS:
            raise InputError(f"{source.path}: joint {joint.name!r} must be a hinge or a slide")
    names = tuple(joint.name for joint in joints)
    if not _FEWEST_JOINTS <= len(names) <= _MOST_JOINTS:
        raise InputError(
            f"{source.path}: an arm has {_FEWEST_JOINTS} to {_MOST_JOINTS} joints, but the chain "
            f"to {flange!r} has {len(names)}: {', '.join(names[:12]) or 'none'}"
        )
    coupled = list(source.mimics)
    for equality in source.spec.equalities:
        if equality.type == mujoco.mjtEq.mjEQ_JOINT:
            coupled.append(equality.name1)
    for name in names:
        if name in coupled:
            raise InputError(
                f"{source.path}: joint {name!r} follows another, but an arm's must each be free"
            )
    return names


def _check_lengths(source: ModelFile, model: mujoco.MjModel, root: mujoco.MjsBody) -> None:
    """Refuse an arm, or a mesh of it, that was drawn in millimetres."""
    links = subtree(root)
    for link in links[1:]:
        offset = np.linalg.norm(model.body_pos[link.id])
        if offset > _LONGEST_LINK:
            raise InputError(
                f"{source.path}: link {link.name!r} is {offset:.0f} m from its parent. Lengths "
                "are in metres, not millimetres."
            )
    for link in links:
        half_sizes = model.geom_aabb[model.geom_bodyid == link.id, 3:]
        length = 2 * half_sizes.max(initial=0)
        if length > _LONGEST_LINK:
            raise InputError(
                f"{source.path}: a shape of link {link.name!r} is {length:.0f} m long. Lengths are "
                'in metres: give a mesh in millimetres scale="0.001 0.001 0.001".'
            )


def _is_plain_base(model: mujoco.MjModel, body: mujoco.MjsBody) -> bool:
    """Whether a body can be "arm_base" as it stands."""
    return body.name == ARM_BASE and not body.joints and abs(model.body_quat[body.id, 0]) == 1


def _bare_hull(hull: HullTable) -> mujoco.MjSpec:
    """The hull's model without any arm. What else is fixed to it gives shapes, and no mass."""
    if hull.model is None:
        spec = mujoco.MjSpec()
        spec.worldbody.add_body(name=hull.body)
    else:
        source = read_model(Path(hull.model))
        spec = source.spec
        for child in _hull_body(spec, hull).bodies:
            if any(each.joints for each in subtree(child)):
                spec.delete(child)
        for fitting in subtree(_hull_body(spec, hull))[1:]:
            shapes.set_inertia(fitting, 0, (0, 0, 0), np.zeros((3, 3)))
    _fit_hull(spec, hull)
    return spec


def _hull_body(spec: mujoco.MjSpec, hull: HullTable) -> mujoco.MjsBody:
    with blaming(f"in [hull]: {hull.model}"):
        return find(spec, "body", hull.body)


def _fit_hull(spec: mujoco.MjSpec, hull: HullTable) -> None:
    """Make the hull float by itself, with the description's mass and size."""
    body = _hull_body(spec, hull)
    if body.parent.name != "world":
        raise InputError(f"in [hull]: body {hull.body!r} must be a child of the world")
    others = [each for each in spec.worldbody.bodies if each.name != hull.body]
    for element in (*others, *spec.worldbody.geoms, *spec.worldbody.cameras):
        spec.delete(element)
    body.name = HULL
    body.gravcomp = 0
    _put_at_origin(body)
    for exclude in spec.excludes:
        exclude.bodyname1 = HULL if exclude.bodyname1 == hull.body else exclude.bodyname1
        exclude.bodyname2 = HULL if exclude.bodyname2 == hull.body else exclude.bodyname2
    for joint in body.joints:
        spec.delete(joint)
    body.add_freejoint(name=HULL, align=False)
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
    shapes.set_inertia(body, hull.mass, hull.centre_of_mass, hull.inertia_matrix)
    shapes.fit_hull(spec, body, hull.size)


def _mount(
    hull: mujoco.MjSpec,
    arm: ArmTable,
    model: mujoco.MjModel,
    root: mujoco.MjsBody,
    notes: list[str],
) -> Pose:
    """Where the arm's root goes on the hull. One from a vehicle's model stays as it was there."""
    was_mounted = root.parent.name != "world"
    position = arm.mount
    if position is None and was_mounted:
        position = model.body_pos[root.id].tolist()
    elif position is None:
        _, (bow, _, _) = shapes.hull_box(hull.copy().compile(), HULL)
        position = (float(bow), 0.0, 0.0)
        notes.append(f"The arm is on the middle of the bow, at x = {bow:.3g} m.")
    elif not was_mounted:
        x, y, z = position
        notes.append(f"The arm's base is at x = {x:.3g}, y = {y:.3g}, z = {z:.3g} m: its `mount`.")
    turn = arm.mount_rpy
    if turn is None and not was_mounted:
        turn = _FACING_AHEAD
        notes.append("The arm's base faces ahead: its +z is the hull's +x.")
    return Pose(position, rotations.from_rpy(turn or (0, 0, 0)))


def _trim_arm(
    spec: mujoco.MjSpec,
    path: list[mujoco.MjsBody],
    joints: tuple[str, ...],
    palm: mujoco.MjsBody | None,
    notes: list[str],
) -> None:
    """Leave of an arm's model only its links and joints, and any gripper `palm` of its own."""
    if palm is None:
        for child in path[-1].bodies:
            if any(body.geoms for body in subtree(child)):
                notes.append(f"Body {child.name!r} beyond the flange is left out.")
            spec.delete(child)
    gripper = subtree(palm) if palm is not None else []
    fingers = {joint.name for body in gripper[1:] for joint in body.joints}
    _strip(spec, keep=fingers)

    for body in subtree(path[0]):
        if any(body is each for each in gripper):
            continue
        for joint in body.joints:
            if joint.name not in joints:
                notes.append(f"Joint {joint.name!r} is not in the chain, and is fixed.")
                spec.delete(joint)
        for camera_or_light in (*body.cameras, *body.lights):
            camera_or_light.mode = mujoco.mjtCamLight.mjCAMLIGHT_FIXED
            camera_or_light.targetbody = ""
        body.name = body.name or f"body{body.id}"
        cameras = [camera for camera in body.cameras if camera.name != "wrist"]
        for element in (body, *body.geoms, *body.sites, *body.lights, *cameras):
            if element.name:
                element.name = ARM_PREFIX + element.name
        shapes.classify(body)


def _strip(spec: mujoco.MjSpec, keep: set[str]) -> None:
    """Delete all that drives, couples or senses, but for what acts on the joints in `keep`."""
    unwanted = [*spec.sensors, *spec.pairs, *spec.excludes]
    unwanted += [actuator for actuator in spec.actuators if actuator.target not in keep]
    unwanted += [equality for equality in spec.equalities if equality.name1 not in keep]
    for element in (*unwanted, *spec.tendons):
        spec.delete(element)


def _put_gripper(
    spec: mujoco.MjSpec, carrier: mujoco.MjsBody, flange: Pose, gripper: GripperTable
) -> None:
    source = read_model(Path(gripper.model))
    palm = _palm(source, gripper)
    shapes.adopt_inertias(source.spec, source.compile())
    _strip(source.spec, {joint.name for body in subtree(palm)[1:] for joint in body.joints})
    for joint in palm.joints:
        source.spec.delete(joint)
    _put_at_origin(palm)
    place = flange @ _ON_FLANGE
    frame = carrier.add_frame(
        pos=place.position, quat=place.attitude / np.linalg.norm(place.attitude)
    )
    graft(spec, frame, source.spec, palm, "gripper")


def _put_at_origin(body: mujoco.MjsBody) -> None:
    """Make a body's frame that of its parent."""
    body.set_frame(body.parent.add_frame())
    body.pos = (0, 0, 0)
    body.quat = (1, 0, 0, 0)
    body.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT


def _exclude_hull(spec: mujoco.MjSpec, joints: tuple[str, ...]) -> None:
    """The links that the first two joints move sit against the hull, and may overlap its box."""
    third = spec.joint(joints[2]).parent
    for body in lineage(third)[:-1]:
        if body.geoms and body.name != HULL:
            spec.add_exclude(bodyname1=HULL, bodyname2=body.name)
