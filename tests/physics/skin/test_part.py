import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mujoco.batch import Batch

from fieldgym.io.errors import InputError
from fieldgym.physics import bind
from fieldgym.physics.skin import (
    PALM,
    ContactStream,
    Events,
    Link,
    Patch,
    Readout,
    Skin,
    Taxels,
    box_grid,
    find_contacts,
    icub_fingertip,
)

TOP = box_grid((0.05, 0.05, 0.002), 0.005, "+z")
ONE = Taxels([(0, 0, 0.002)], (0, 0, 1))


def plate(skin, *balls, body="", shape='type="box" size="0.05 0.05 0.002"', option=""):
    """Weightless balls of radius 5 mm, which `press` pushes onto a plate."""
    bodies = [
        f"""<body pos="{x} {y} {z}">
              <joint type="slide" axis="{-x * side} {-y * side} {-z}" damping="1"/>
              <geom size="0.005" mass="0.1" condim="1" priority="1" solimp="0.999 0.999 0.001"/>
            </body>"""
        for x, y, z, side in balls
    ]
    spec = mujoco.MjSpec.from_string(
        f"""<mujoco><option gravity="0 0 0" {option}/><worldbody>
              <body name="other" pos="0 0 1" euler="0 0 90"/>
              <body name="plate">{body}<geom {shape}/></body>
              {"".join(bodies)}
            </worldbody></mujoco>"""
    )
    skin.attach(spec)
    return spec.compile()


def rig(skin, *balls, **options):
    return bind(mujoco.MjData(plate(skin, *balls, **options)), skin)


def press(world, *forces, steps=150):
    world.field("qfrc_applied")[:, -len(forces) :] = forces
    world.step(steps)


def above(x=0.0, y=0.0):
    return x, y, 0.007, 0


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(
    st.floats(-0.03, 0.03),
    st.floats(-0.03, 0.03),
    st.floats(0.005, 20),
    st.sampled_from(["linear", "exponential", "sigmoid"]),
)
def test_conserving_taxels_sum_to_any_force_anywhere(x, y, force, law):
    skin = Skin([Patch("plate", TOP, PALM.merged({"law": law}))])
    press(rig(skin, above(x, y)), force)
    assert skin.force.sum() == pytest.approx(force, rel=1e-3)
    assert np.abs(skin.positions[skin.force.argmax(), :2] - (x, y)).max() <= 0.0025 + 1e-9


@pytest.mark.parametrize(
    ("mode", "expected"), [("conserve", 5.0), ("peak", 3 * np.exp(-36 / (4 * 3.8735**2)))]
)
def test_contacts_add_or_the_strongest_wins(mode, expected):
    skin = Skin([Patch("plate", ONE, PALM)], mode)
    press(rig(skin, above(-0.006), above(0.006)), 2.0, 3.0)
    assert skin.force[0, 0] == pytest.approx(expected, rel=1e-3)


def test_two_contacts_on_a_link_are_two_clusters_in_the_link_frame():
    skin = Skin([Patch("plate", TOP, PALM)], name="left_hand", link=Link("other", 3, 6, 1))
    world, stream = rig(skin, above(-0.03), above(0.03)), ContactStream(skin)
    assert stream.read() == [] and stream.name == "/left_hand/skinManager/skin_events:o"
    press(world, 1.0, 2.0)
    first, second = stream.read()
    assert first[:4] == (1, 3, 6, 1) and [each.id for each in stream.read()] == [3, 4]
    assert first.cop == pytest.approx((0, 0.03, -0.998), abs=1e-5)
    assert second.force == pytest.approx((0, 0, -2), abs=0.1)
    assert ContactStream(skin, "/mine").name == "/mine"


def test_the_back_of_a_thin_plate_lights_nothing():
    skin = Skin([Patch("plate", TOP, PALM)])
    world = rig(skin, (0, 0, -0.007, 0))
    press(world, 3.0)
    assert world.data.ncon == 1 and not skin.force.any()


@pytest.mark.parametrize(("y", "expected"), [(0.0115, 3.0), (-0.0115, 0.0)])
def test_a_fingertip_feels_its_pad_and_not_its_back(y, expected):
    skin = Skin([Patch("plate", icub_fingertip("index").moved((-0.014, 0, 0)))])
    world = rig(
        skin, (0, y, 0, 1), shape='type="capsule" size="0.0065" fromto="-0.0105 0 0 0.004 0 0"'
    )
    press(world, 3.0)
    assert world.data.ncon == 1 and skin.force.sum() == pytest.approx(expected, rel=1e-3)


def test_a_contact_on_a_moving_body_is_placed_alike_in_a_batch():
    """A batch brings poses up to the end of a step, and leaves contacts at its start."""
    readings = []
    for target in (mujoco.MjData, lambda model: Batch(model, 2, 1)):
        skin = Skin([Patch("plate", TOP, PALM)])
        world = bind(
            target(plate(skin, above(0.03), body='<joint type="slide" axis="1 0 0"/>')), skin
        )
        world.field("qvel")[:, 0] = 0.3
        for _ in range(60):
            press(world, 2.0, steps=1)
        readings.append(skin.force[0])
    assert readings[0].sum() > 1
    np.testing.assert_allclose(*readings, atol=1e-9)


@pytest.mark.parametrize("integrator", ["Euler", "RK4", "implicitfast", "discrete"])
@pytest.mark.parametrize("target", [mujoco.MjData, lambda model: Batch(model, 1, 1)])
def test_a_contact_on_a_moving_body_is_where_it_was_a_step_ago(integrator, target):
    skin = Skin([Patch("plate", TOP, PALM)])
    slide = '<joint type="slide" axis="1 0 0"/>'
    model = plate(skin, above(0.03), body=slide, option=f'integrator="{integrator}"')
    world = bind(target(model), skin)
    world.field("qvel")[:, 0] = 0.3
    for _ in range(60):
        press(world, 2.0, steps=1)
    # The last update saw the contacts of the 59th step's start. A step's travel is 0.6 mm.
    centre = np.average(skin.positions[:, 0], weights=skin.force[0])
    assert centre == pytest.approx(0.03 - 0.3 * 58 * 0.002, abs=5e-5)


def test_a_world_keeps_its_own_settings_until_its_reset():
    skin = Skin([Patch("plate", ONE)], events=Events())
    world = bind(Batch(plate(skin, above()), 2, 1), skin)
    skin.tune(np.array([1]), [PALM], Readout(counts_per_newton=50), Events(gain=2))
    press(world, 2.04)
    assert skin.counts()[:, 0].tolist() == [41, 102]
    assert (skin.on - skin.off)[:, 0] == pytest.approx([20.4, 4.08], abs=1)
    assert find_contacts(skin, 1)[0].pressure == pytest.approx(102, rel=1e-3)
    world.reset()
    assert skin.counts_per_newton.tolist() == [20, 20]


def test_a_buffer_too_large_for_the_batch_is_refused():
    skin = Skin([Patch("plate", ONE)], events=Events(buffer=10**7))
    with pytest.raises(
        InputError, match="events.buffer of 10000000 in each of 64 worlds .* 15.4 GB"
    ):
        bind(Batch(plate(skin), 64, 1), skin)


def test_too_many_spikes_are_given_as_bursts_only():
    events = Events(gain=1e9, max_spikes=10**9)
    skin = Skin([Patch("plate", ONE)], readout=Readout(rate=1), events=events)
    press(rig(skin, above()), 0.5, steps=600)
    assert skin.burst_stream()["count"] == pytest.approx([5e8], rel=1e-3)
    with pytest.raises(InputError, match="too many to list"):
        skin.spike_stream()


def test_readings_are_whole_counts_that_saturate_and_have_a_threshold():
    skin = Skin([Patch("plate", ONE)], readout=Readout(quantise=True, threshold=0.15))
    world = rig(skin, above())
    for force, count in ((0.14, 0), (1.03, 21), (30.0, 255)):
        press(world, force)
        assert skin.counts()[0, 0] == count and skin.force[0, 0] == count / 20


def test_noise_has_its_size_and_is_held_between_samples():
    skin = Skin([Patch("plate", ONE)], readout=Readout(rate=50, noise=0.1))
    world = rig(skin, above())
    press(world, 2.0)
    readings = np.array([(world.step(), skin.force[0, 0])[1] for _ in range(3000)])
    assert len(set(readings)) == 300
    assert readings.mean() == pytest.approx(2, abs=0.02) and readings.std() == pytest.approx(
        0.1, rel=0.15
    )


def test_a_slow_ramp_fires_and_the_stream_matches_the_counts():
    skin = Skin([Patch("plate", Taxels(ONE.positions, ONE.normals, [7]))], events=Events())
    world = rig(skin, above())
    for force in [*np.linspace(0, 2.05, 100), *np.linspace(2.05, -0.01, 100), -0.01]:
        press(world, force, steps=10)
    stream = skin.spike_stream()
    assert (skin.on[0, 0], skin.off[0, 0]) == (20, 20)
    assert stream["polarity"].tolist() == [1] * 20 + [-1] * 20 and set(stream["taxel"]) == {7}
    assert (np.diff(stream["time"]) > 0).all() and len(skin.spike_stream(since=2.0)) == 20
    world.reset()
    assert not skin.on.any() and not len(skin.spike_stream())


@pytest.mark.parametrize(
    ("events", "expected"), [(Events("saturating"), 69), (Events(), 25), (Events(max_spikes=9), 9)]
)
def test_one_step_of_force_spikes_by_the_law(events, expected):
    """100 (1 - 0.1^(2.55/5)) is 69.1, and 2.55 N is 25.5 tenths."""
    skin = Skin([Patch("plate", ONE)], readout=Readout(rate=1), events=events)
    press(rig(skin, above()), 2.55, steps=600)
    assert skin.on[0, 0] == expected


def test_lost_spikes_are_not_passed_over():
    skin = Skin([Patch("plate", TOP, PALM)], events=Events(buffer=4))
    press(rig(skin, above()), 4.0)
    assert 0 < len(skin.spike_stream()) < skin.on.sum()
    with pytest.raises(InputError, match="raise Events.buffer"):
        skin.spike_stream(since=0.0)


def test_a_world_is_chosen_by_its_index():
    skin = Skin([Patch("plate", ONE)], events=Events())
    rig(skin)
    for read in (skin.placed, skin.spike_stream, lambda world: find_contacts(skin, world)):
        for wrong in (skin.worlds, 1):
            with pytest.raises(InputError, match="world must be an index from 0 to 0"):
                read(wrong)


def test_a_curved_contact_has_a_moment():
    skin = Skin([Patch("plate", Taxels([(0.004, 0, 0), (0, 0, 0)], [(0, 1, 0), (0, 0, 1)]))])
    rig(skin)
    skin.force[0] = 1.0
    assert find_contacts(skin)[0].moment == pytest.approx((0, -0.002, -0.002))


@pytest.mark.parametrize(
    "shape",
    [
        'size="0.03"',
        'type="box" size="0.05 0.05 0.03"',
        'type="capsule" size="0.03 0.1" euler="90 0 0"',
        'type="cylinder" size="0.1 0.03"',
        'type="ellipsoid" size="0.1 0.2 0.03"',
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_layout_off_the_surface_gives_a_warning(shape):
    def skin_at(height):
        return rig(
            Skin([Patch("plate", ONE.moved((0, 0, height - 0.002)))]),
            shape=f'{shape} pos="0 0 0.01"',
        )

    skin_at(0.04)
    for height in (0.06, 0.02):
        with pytest.warns(
            UserWarning, match="on body 'plate' can feel nothing: they lie about 20 mm from"
        ):
            skin_at(height)


def test_a_patch_on_a_body_without_geoms_gives_a_warning():
    with pytest.warns(UserWarning, match="no geoms of its own"):
        rig(Skin([Patch("other", ONE)]))


def test_layouts_without_ids_follow_those_with():
    assert Skin(
        [Patch("a", ONE), Patch("b", icub_fingertip("middle")), Patch("c", ONE)]
    ).ids.tolist() == [*(24, *range(12, 24), 25)]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: plate(Skin([Patch("plat", ONE)])), "Did you mean 'plate'"),
        (lambda: Skin([Patch("plate", ONE)], "sum"), "unknown mode"),
        (lambda: Skin([]), "one or more"),
        (lambda: Events(buffer=10**12), "buffer must be at most"),
        (lambda: Events(max_spikes=10**20), "max_spikes must be at most"),
        (lambda: Link(number=10**12), "number must be at most"),
        (
            lambda: Patch("plate", np.zeros((900, 2))),
            r"taxels must be made with Taxels\(positions, normals, ids\)",
        ),
        (lambda: ONE.moved((0, 1)), r"pos is \(x, y, z\)"),
        (
            lambda: Skin([Patch(name, icub_fingertip("ring")) for name in "ab"]),
            "id 24 is used twice",
        ),
        (
            lambda: bind(mujoco.MjData(mujoco.MjSpec().compile()), Skin([Patch("plate", ONE)])),
            "attach the part",
        ),
        (lambda: Skin([Patch("plate", ONE)]).spike_stream(), "events=Events"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
