"""The ray caster against MuJoCo's own `mj_ray`."""

import copy

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldgym.io.errors import InputError
from fieldgym.physics import bind
from fieldgym.sensors.rays import RayCaster
from fieldgym.sim.batch import BatchWorlds
from fieldgym.sim.scenery import without_scenery

KINDS = ("plane", "sphere", "capsule", "ellipsoid", "cylinder", "box", "hfield", "mesh")

ROOM = """
<mujoco>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <geom name="rock" pos="3 0 1" size="0.5" group="2" contype="0" conaffinity="0"/>
    <body name="hull" pos="0 0 2">
      <freejoint/>
      <geom name="paint" type="box" size="0.2 0.2 0.2" group="2" contype="0" conaffinity="0"
            mass="0"/>
      <geom name="bumper" type="box" size="0.3 0.3 0.3" group="3"/>
      <body name="arm" pos="0 0 -1">
        <geom name="bare" size="0.1" group="3"/>
      </body>
    </body>
  </worldbody>
</mujoco>
"""
DOWN = (0, 0, -1)


def one_shape(kind, random):
    """A model of one shape on a body, both at random poses. The mesh is a ring: not convex."""
    spec = mujoco.MjSpec()
    body = spec.worldbody.add_body(pos=random.normal(size=3) / 5, quat=random.normal(size=4))
    geom = body.add_geom(
        type=getattr(mujoco.mjtGeom, f"mjGEOM_{kind.upper()}"),
        size=random.uniform(0.1, 0.8, 3),
        pos=random.normal(size=3) / 5,
        quat=random.normal(size=4),
    )
    if kind == "mesh":
        spec.add_mesh(name="ring", scale=random.uniform(0.3, 0.8, 3)).make_supertorus(12, 0.3, 1, 1)
        geom.meshname = "ring"
    if kind == "hfield":
        heights = random.uniform(size=35)
        spec.add_hfield(name="hills", nrow=5, ncol=7, size=(0.8, 0.6, 0.4, 0.1), userdata=heights)
        geom.hfieldname = "hills"
    return spec.compile()


def by_mujoco(data, origins, directions):
    distances = []
    for origin, direction in zip(origins, directions, strict=True):
        distance = mujoco.mj_ray(data.model, data, origin, direction, None, True, -1, None)
        distances.append(distance if distance >= 0 else np.inf)
    return np.array(distances)


def in_room(count=1, **options):
    spec = mujoco.MjSpec.from_string(ROOM)
    caster = RayCaster(**options)
    caster.attach(spec)
    return caster, BatchWorlds.of(without_scenery(spec).compile(), count, parts=(caster,))


def first_met(caster, origin):
    hits = caster.cast(0, origin, DOWN)
    return caster.model.geom(hits.geom.item()).name, pytest.approx(hits.distance.item())


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=10, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32))
def test_every_shape_agrees_with_mj_ray_from_outside_and_inside(kind, seed):
    random = np.random.default_rng(seed)
    data = mujoco.MjData(one_shape(kind, random))
    caster = RayCaster()
    bind(data, caster)
    origins = data.geom_xpos[0] + random.normal(size=(200, 3)) * random.uniform(0, 2, (200, 1))
    directions = data.geom_xpos[0] + random.normal(size=(200, 3)) / 3 - origins

    hits = caster.cast(None, origins, directions)

    expected = by_mujoco(data, origins, directions)
    assert np.isfinite(expected).any()
    np.testing.assert_allclose(hits.distance[0], expected, rtol=1e-5, atol=1e-5)
    np.testing.assert_array_equal(hits.geom[0], np.where(np.isfinite(expected), 0, -1))


@pytest.mark.parametrize("kind", ["capsule", "cylinder", "box"])
def test_rays_along_the_axes(kind):
    xml = f'<mujoco><worldbody><geom type="{kind}" size=".2 .3 .4"/></worldbody></mujoco>'
    data = mujoco.MjData(mujoco.MjModel.from_xml_string(xml))
    caster = RayCaster()
    bind(data, caster)
    axes = np.concatenate([np.eye(3), -np.eye(3)])
    origins = np.concatenate([-2 * axes + offset for offset in (0, 0.05, 0.5)])
    directions = np.tile(axes, (3, 1))
    expected = by_mujoco(data, origins, directions)
    np.testing.assert_allclose(caster.cast(None, origins, directions).distance[0], expected)


def test_each_world_has_its_own_sizes_poses_and_alpha():
    caster, worlds = in_room(5, skip_bodies=["hull"])
    bare = worlds.model.geom("bare").id
    worlds.model_field("geom_size")[1, bare, 0] = 0.25
    worlds.model_field("geom_pos")[2, bare, 2] = 0.5
    worlds.model_field("geom_rgba")[3, bare, 3] = 0
    worlds.field("qpos")[4, 2] = 3
    worlds.forward()
    distances = caster.cast(None, (0, 0, 5), DOWN).distance[:, 0]
    np.testing.assert_allclose(distances, [3.9, 3.75, 3.4, 5, 2.9])
    np.testing.assert_array_equal(
        caster.cast([4, 1], (0, 0, 5), DOWN).distance[:, 0], distances[[4, 1]]
    )


def test_rays_meet_scenery_and_a_body_that_only_collides():
    caster, worlds = in_room()
    assert worlds.model.ngeom == 3
    assert first_met(caster, (3, 0, 5)) == ("rock", 3.5)
    assert first_met(caster, (0, 0, 5)) == ("paint", 2.8)
    assert first_met(caster, (0, 0, 1.5)) == ("bare", 0.4)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"skip_geoms": ["paint"]}, ("bare", 3.9)),
        ({"skip_bodies": ["hull"]}, ("bare", 3.9)),
        ({"skip_subtrees": ["hull"]}, ("floor", 5)),
        ({"groups": [3]}, ("bumper", 2.7)),
    ],
)
def test_shapes_can_be_left_out(options, expected):
    caster, _ = in_room(**options)
    assert first_met(caster, (0, 0, 5)) == expected


def test_a_ray_misses_beyond_its_reach():
    caster, _ = in_room()
    hits = caster.cast(None, [(9, 0, 1), (9, 0, 3)], DOWN, reach=2)
    assert hits.distance.tolist() == [[1, np.inf]]
    assert hits.geom.tolist() == [[0, -1]]


def test_mistakes_are_named():
    with pytest.raises(InputError, match="hul"):
        in_room(skip_bodies=["hul"])
    with pytest.raises(InputError, match="groups"):
        RayCaster(groups=[9])
    caster, _ = in_room(2)
    with pytest.raises(InputError, match="broadcast"):
        caster.cast(None, np.zeros((3, 1, 3)), DOWN)
    other = mujoco.MjData(mujoco.MjModel.from_xml_string("<mujoco/>"))
    with pytest.raises(InputError, match="not that of the spec"):
        bind(other, copy.copy(caster))
