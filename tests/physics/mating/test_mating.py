import math

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldgym import InputError
from fieldgym.physics import bind
from fieldgym.physics.mating import LatchConfig, Mating, Plug, Socket, State, add_plug, add_socket
from fieldgym.sim import rotations
from fieldgym.validate.subsea.latch import Bench

QUICK = LatchConfig(dwell=0.05, draw_time=0.2, hold_off=0.05, lock_hold_off=0)
SEAT = 0.079
FACING = {"up": (0, -math.pi / 2, 0), "down": (0, math.pi / 2, 0), "sideways": (0.7, 0, 2.0)}


def scene(build, gravity="0 0 0"):
    spec = mujoco.MjSpec.from_string(
        f'<mujoco><option gravity="{gravity}" timestep="0.005"/></mujoco>'
    )
    mating = build(spec)
    mating.attach(spec)
    data = mujoco.MjData(spec.compile())
    return mating, data, bind(data, mating)


@pytest.mark.parametrize(("facing", "cycles"), [("up", 3), ("down", 3), ("sideways", 200)])
def test_cycles_of_mating_and_unmating_under_gravity_end_as_they_began(facing, cycles):
    attitude = rotations.from_rpy(FACING[facing])
    bench = Bench(0.01, QUICK, attitude, gravity=9.81).place((SEAT + 0.002, 0, 0))
    bench.data.xfrc_applied[bench.data.body("plug").id, 2] = 0.6 * 4.5 * 9.81  # its buoyancy
    depths = []
    for _ in range(cycles):
        bench.push(100)
        assert bench.until(State.FIXED, 3) < 3
        bench.push(0)
        bench.until(State.FREE, 0.3)
        depths.append(bench.mating.relative_pose("socket", "plug")[0, :3].copy())
        assert bench.until(State.FREE, 3, lambda t: bench.pull(200 * min(t, 0.7))) < 3
        bench.pull(0)
        bench.data.qvel[:] = 0
        bench.finger.qpos = -0.001
    np.testing.assert_allclose(depths, [(SEAT, 0, 0)] * cycles, atol=5e-4)
    assert not bench.data.warning.number.any()


@given(st.floats(-0.012, 0.012), st.floats(-0.012, 0.012), st.tuples(*[st.floats(-0.1, 0.1)] * 3))
def test_capture_draws_the_plug_on_to_the_axis_without_a_jolt(y, z, rpy):
    mating, data, worlds = scene(
        lambda s: Mating([add_socket(s, "s", latch=LatchConfig(dwell=0))], [add_plug(s, "p")])
    )
    data.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    data.joint("p").qpos = (0.13, y, z, *rotations.from_rpy(rpy))
    worlds.forward()
    hardest = 0.0
    for _ in range(240):
        worlds.step()
        hardest = max(hardest, np.linalg.norm(data.joint("p").qfrc_constraint[:3]))
    assert mating.state[0, 0] == State.JOINED
    np.testing.assert_allclose(data.joint("p").qpos[1:], (0, 0, 1, 0, 0, 0), atol=1e-5)
    assert hardest < 2.0  # N; snapping 17 mm in one contact time constant would take 190


def test_a_break_in_alignment_restarts_the_dwell():
    bench = Bench(0.01, LatchConfig()).place((0.135, 0, 0))
    assert bench.until(State.JOINED, 1.5) == math.inf
    bench.plug.qpos[0] = 0.15
    bench.worlds.step()
    bench.plug.qpos[0] = 0.135
    assert bench.until(State.JOINED, 3) == pytest.approx(2.0, abs=0.03)


def test_a_joined_plug_can_be_withdrawn():
    bench = Bench(0.01, QUICK).place((0.12, 0, 0))
    assert bench.until(State.JOINED, 1) < 1
    bench.push(-2)
    assert bench.until(State.FREE, 3) < 3
    assert 0.145 < bench.plug.qpos[0] < 0.15
    assert not bench.data.eq_active.any()


@pytest.mark.parametrize("timestep", [0.002, 0.01])
def test_a_short_knock_does_not_lock(timestep):
    bench = Bench(timestep, QUICK).place((SEAT, 0, 0))
    bench.until(State.JOINED, 1)
    bench.push(100)
    assert bench.until(State.FIXED, 0.03) == math.inf
    bench.push(0)
    assert bench.until(State.FIXED, 1) == math.inf


def test_the_applied_force_is_in_the_plugs_frame():
    bench = Bench(0.01, QUICK, rotations.from_rpy(FACING["sideways"])).place((SEAT, 0, 0))
    bench.push(30)
    bench.until(State.FIXED, 1)
    np.testing.assert_allclose(bench.mating.applied_force[0, 0], (30, 0, 0), atol=0.5)


@pytest.mark.parametrize(
    ("y", "z", "enters"), [(0, 0.004, True), (0, 0.025, False), (0.035, 0, False)]
)
def test_a_misaligned_plug_hits_the_rim(y, z, enters):
    mating, data, worlds = scene(
        lambda s: Mating([add_socket(s, "s", latch=QUICK)], [add_plug(s, "p")])
    )
    data.model.dof_damping[-3:], data.model.dof_damping[-6:-3] = (
        1e4,
        (300, 1e5, 1e5),
    )  # guided, as by a gripper
    data.joint("p").qpos[:3], data.joint("p").qfrc_applied[0] = (0.2, y, z), -40
    worlds.step(300)
    assert (data.joint("p").qpos[0] < 0.135, mating.state[0, 0] == State.JOINED) == (enters, enters)


def test_a_socket_takes_any_plug_of_its_kind_one_at_a_time():
    def build(spec):
        sockets = [
            add_socket(spec, name, latch=QUICK, pos=(0, y, 0)) for name, y in (("a", 0), ("b", 1))
        ]
        places = {"first": ("male", 0), "second": ("male", 0), "wrong": ("female", 1)}
        return Mating(
            sockets,
            [add_plug(spec, name, kind, pos=(0.12, y, 0)) for name, (kind, y) in places.items()],
        )

    mating, data, worlds = scene(build)
    data.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    worlds.step(50)
    assert mating.partner.tolist() == [[0, -1]]
    data.joint("first").qvel[0] = 0.5
    worlds.step(100)
    assert mating.partner.tolist() == [[1, -1]]


def test_the_pulls_of_several_grippers_add_up():
    def build(spec):
        for name, y in (("left", 0.025), ("right", -0.025)):
            finger = spec.worldbody.add_body(name=name, pos=(SEAT + 0.179, y, 0))
            finger.add_joint(
                name=name, type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(1, 0, 0), damping=100
            )
            finger.add_geom(size=(0.01, 0, 0), mass=2)
        return Mating(
            [add_socket(spec, "s")], [add_plug(spec, "p", pos=(SEAT, 0, 0))], ["left", "right"]
        )

    mating, data, worlds = scene(build)
    mating.lock("s", "p")
    for name, state in (("left", State.FIXED), ("right", State.FREE)):
        data.joint(name).qfrc_applied = 55
        worlds.step(100)
        assert mating.state[0, 0] == state


def test_a_socket_on_a_moving_body_carries_its_plug():
    def build(spec):
        host = spec.worldbody.add_body(name="host", pos=(-0.3, 0, 0))
        host.add_freejoint(name="host")
        host.add_geom(size=(0.1, 0, 0), mass=50)
        socket = add_socket(
            spec, "s", parent="host", pos=(0.3, 0, 0), latch=QUICK.merged({"mating_force": 5})
        )
        return Mating([socket], [add_plug(spec, "p", pos=(0.1, 0.002, 0))])

    mating, data, worlds = scene(build)
    data.joint("host").qfrc_applied[0] = 150
    worlds.step(200)
    assert mating.state[0, 0] == State.FIXED
    data.joint("host").qfrc_applied = (-200, 50, 0, 1, 0, 3)
    worlds.step(200)
    np.testing.assert_allclose(
        mating.relative_pose("s", "p")[0], (SEAT, 0, 0, 1, 0, 0, 0), atol=1e-3
    )


def test_keyframes_and_defaults_of_the_users_model_survive():
    spec = mujoco.MjSpec.from_string("""
    <mujoco><default><joint damping="7" range="-1 1" frictionloss="3"/></default><worldbody>
      <body name="s"><joint name="a"/><geom name="plate" size="0.1"/></body>
      <body name="p" pos="1 0 0"><joint name="b"/><geom size="0.1"/></body>
    </worldbody><keyframe><key name="home" qpos="0.1 0.2" qvel="3 4"/></keyframe></mujoco>""")
    Mating([Socket("s", "plate")], [Plug("p")]).attach(spec)
    model = spec.compile()
    assert (model.key("home").qpos.tolist(), model.key("home").qvel.tolist()) == (
        [0.1, 0, 0.2],
        [3, 0, 4],
    )
    slide = model.joint("s/slide")
    assert (slide.damping[0], slide.frictionloss[0], slide.limited[0]) == (0, 0, 0)


def test_mistakes_are_named():
    spec = mujoco.MjSpec()
    socket, plug = add_socket(spec, "socket"), add_plug(spec, "plug")
    for mating, message in (
        (Mating([socket], [Plug("plog", "male")]), "unknown body 'plog'. Did you mean 'plug'"),
        (Mating([socket.merged({"plate": "x"})], [plug]), "unknown sensor plate"),
        (Mating([socket], [plug], ["claw"]), "unknown body 'claw'"),
    ):
        with pytest.raises(InputError, match=message):
            mating.attach(spec)
    with pytest.raises(InputError, match="attach the part to the spec"):
        bind(mujoco.MjData(spec.compile()), Mating([socket], [plug]))
    with pytest.raises(InputError, match="no plug fits"):
        Mating([socket], [Plug("plug", "female")])
    with pytest.raises(InputError, match="mating_force must be at least 0"):
        LatchConfig(mating_force=-5)
