"""An edit of `env.unwrapped.model` takes effect and lasts, or raises and changes nothing."""

import copy
import operator

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from fieldgym import Channel, InputError, Outcome, Task, TaskConfig
from fieldgym.envs.core.engine import Engine
from fieldgym.envs.core.registry import Entry

MODEL = """<mujoco>
<asset><material name="paint"/><mesh name="wedge" vertex="0 0 0 .1 0 0 0 .1 0 0 0 .1"/></asset>
<worldbody>
  <light pos="0 0 2"/><camera pos="0 -2 1"/><geom name="floor" type="plane" size="2 2 .1"/>
  <body name="puck" pos="0 0 .049">
    <freejoint/><geom name="puck" size=".05" material="paint"/>
  </body>
  <body name="arm" pos="1 0 1">
    <joint name="shoulder" axis="0 1 0" range="-90 90" damping=".1"/>
    <geom type="mesh" mesh="wedge" pos=".2 0 0"/><site name="tip"/>
    <body pos=".3 0 0"><joint name="elbow" axis="0 1 0"/><geom size=".04" pos=".1 0 0"/></body>
  </body>
</worldbody>
<contact><pair geom1="floor" geom2="puck"/></contact>
<equality><joint joint1="elbow" joint2="shoulder"/></equality>
<tendon><fixed stiffness="1"><joint joint="elbow" coef="1"/></fixed></tendon>
<actuator><motor joint="shoulder"/></actuator>
<sensor><framepos objtype="site" objname="tip"/></sensor>
<keyframe><key/></keyframe>
</mujoco>"""


class Bench(Task):
    xml = MODEL

    def build(self):
        return mujoco.MjSpec.from_string(self.xml)

    def observation_channels(self):
        return [Channel("time", 1, "s", 100)]

    def action_channels(self):
        return [Channel("nothing", 1, "unused")]

    def start(self, ids):
        self.worlds.field("qvel")[ids] = 0.3

    def act(self, action):
        pass

    def judge(self):
        return Outcome({}, np.zeros(self.worlds.count, bool))

    def observe(self):
        return {"time": self.worlds.field("time")}


def bench(task=Bench):
    engine = Engine(Entry("test/Bench-v0", task), TaskConfig(dt=0.03), 2, 1)
    engine.reset(seed=0)
    return engine


def every_field(struct, prefix=""):
    """Found afresh and apart from the product's own list, so that a new MuJoCo's fields are too."""
    for name in dir(struct):
        value = getattr(struct, name)
        if name.startswith("_") or callable(value) or isinstance(value, bytes):
            continue
        if not isinstance(value, np.ndarray | int | float):
            yield from every_field(value, f"{prefix}{name}.")
        elif np.size(value):
            yield prefix + name


def nudge(model, name):
    """Change the field's last row. Returns whether Python lets that be written."""
    owner, _, last = name.rpartition(".")
    struct = operator.attrgetter(owner)(model) if owner else model
    value = getattr(struct, last)
    try:
        if isinstance(value, np.ndarray):
            value[-1] = value[-1] * 1.1 + 0.01 if value.dtype.kind == "f" else value[-1] ^ True
        else:
            setattr(struct, last, value * 1.1 + 0.01 if type(value) is float else value ^ True)
    except (AttributeError, ValueError):
        return False
    return True


def plain_mujoco(model):
    """The state after the task's start and one of its steps, with nothing of ours in between."""
    data = mujoco.MjData(model)
    mujoco.mj_setConst(model, data)
    mujoco.mj_resetData(model, data)
    data.qvel = 0.3
    mujoco.mj_forward(model, data)
    mujoco.mj_step(model, data, 3)
    return data.qpos


def test_an_edit_of_any_field_acts_as_in_plain_mujoco_or_is_refused():
    engine = bench()
    taken = []
    for name in every_field(engine.mirror.model):
        model = engine.mirror.model
        expected = copy.copy(model)
        if not nudge(model, name):
            continue
        try:
            engine.step(np.zeros((2, 1)))
        except InputError as error:
            assert f"model.{name} cannot change" in str(error)
        else:
            nudge(expected, name)
            taken.append(name)
        engine.reset(seed=0)
        engine.step(np.zeros((2, 1)))
        read = operator.attrgetter(name)
        np.testing.assert_array_equal(read(model), read(expected), err_msg=name)
        qpos = engine.worlds.field("qpos")[1]
        np.testing.assert_allclose(qpos, plain_mujoco(expected), atol=1e-9, err_msg=name)
        if name in taken:
            engine = bench()
    everyday = {"body_mass", "geom_friction", "geom_size", "dof_damping", "opt.gravity", "mat_rgba"}
    assert everyday | {"actuator_gear", "geom_contype", "opt.integrator"} <= set(taken)


def fall_asleep(model):
    model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP


def float_and_derive(model):
    model.body_gravcomp[:] = 0.5
    mujoco.mj_setConst(model, mujoco.MjData(model))


@pytest.mark.parametrize(
    ("task", "edit", "message"),
    [
        ("PlugInsert", lambda model: model.vis.headlight.ambient.fill(1), "vis.headlight.ambient"),
        ("PlugInsert", fall_asleep, "sleep"),
        ("TactileGrasp", lambda model: model.body_mass.__imul__(1.1), "body_mass.*every reset"),
        ("TactileGrasp", lambda model: model.geom_friction.fill(0.3), "friction.*every reset"),
    ],
)
def test_an_edit_without_effect_is_refused_and_the_episode_goes_on(task, edit, message):
    env = gym.make(f"fieldgym/{task}-v0").unwrapped
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    action = np.full(env.action_space.shape, 0.5)
    edit(env.model)
    with pytest.raises(InputError, match=message):
        env.step(action)
    np.testing.assert_array_equal(env.step(action)[0], twin.step(action)[0])
    np.testing.assert_array_equal(env.reset(seed=1)[0], twin.reset(seed=1)[0])


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model.body_gravcomp.fill(0.5),
        float_and_derive,
        lambda model: model.geom_surfacevel.fill(0.5),
        lambda model: model.pair_adhesion.fill(20),
    ],
)
def test_a_feature_that_the_model_was_compiled_without_can_be_switched_on(edit):
    engine = bench()
    expected = copy.copy(engine.mirror.model)
    unedited = plain_mujoco(expected).copy()
    edit(engine.mirror.model)
    edit(expected)
    for each in (engine, engine, copy.deepcopy(engine)):
        each.reset(seed=0)
        each.step(np.zeros((2, 1)))
        np.testing.assert_allclose(each.mirror.data.qpos, plain_mujoco(expected), atol=1e-9)
    assert np.abs(engine.mirror.data.qpos - unedited).max() > 1e-6


def test_a_mass_that_the_task_varies_is_varied_about_the_edit():
    env = gym.make("fieldgym/PlugInsert-v0", difficulty="hard").unwrapped
    env.reset(seed=0)
    env.model.body("plug").mass[0] = 9.0
    mujoco.mj_setConst(env.model, mujoco.MjData(env.model))
    env.reset(seed=1)
    mass = env.model.body("plug").mass[0]
    assert mass != 9.0 and mass == pytest.approx(9.0, rel=0.2)


def test_an_edit_that_a_step_overwrites_is_refused():
    class Slippery(Bench):
        def act(self, action):
            self.worlds.model_field("geom_friction")[:, 0] = 0.2

    engine = bench(Slippery)
    engine.mirror.model.geom_friction[0] = 0.9
    with pytest.raises(InputError, match="sets it as it runs"):
        engine.step(np.zeros((2, 1)))


@pytest.mark.parametrize("compiler", ["", '<compiler inertiafromgeom="true" settotalmass="9"/>'])
@pytest.mark.filterwarnings("ignore:.*'settotalmass' is deprecated")
def test_visual_geoms_keep_their_mass_and_their_uses(compiler):
    class Cart(Bench):
        xml = f"""<mujoco>{compiler}<default><geom group="2" contype="0" conaffinity="0"/></default>
        <worldbody><geom name="sky" size="1"/><geom name="rail" size=".1"/>
          <body name="cart"><freejoint/>
            <geom name="frame" size=".1" mass="1" group="0"/>
            <geom name="load" type="box" size=".1 .2 .3" pos=".3 0 0" mass="5"/>
            <geom name="sticker" size=".1" mass="0"/>
          </body>
        </worldbody><contact><pair geom1="rail" geom2="frame"/></contact></mujoco>"""

    model = bench(Cart).mirror.model
    whole = mujoco.MjModel.from_xml_string(Cart.xml)
    assert model.body("cart").mass[0] == pytest.approx(9 if compiler else 6)
    np.testing.assert_array_equal(model.body_inertia, whole.body_inertia)
    np.testing.assert_array_equal(model.body_ipos, whole.body_ipos)
    assert [model.geom(n).name for n in range(model.ngeom)] == ["rail", "frame", "load"]
    assert model.npair == 1
