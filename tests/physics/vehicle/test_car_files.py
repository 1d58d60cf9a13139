import mujoco
import pytest

from fieldgym import InputError
from fieldgym.physics.vehicle import Car, load_car
from fieldgym.sim.specs import ASSETS


def test_epa_coefficients_become_si():
    assert load_car("leaf").road_load == pytest.approx((115.16, 3.4319, 0.43293), rel=1e-4)


def test_the_originals_constants():
    assert load_car("autodrive").road_load == pytest.approx((205.8, 0, 0.396), rel=2e-3)


def test_a_file_over_a_base_may_change_the_kind_of_resistance(tmp_path):
    path = tmp_path / "van.toml"
    path.write_text(
        'base = "leaf"\nbody.mass = 2000\n[resistance]\nrolling = 0.01\ndrag_area = 1.0\n', "utf-16"
    )
    car = load_car(path)
    assert car.road_load == pytest.approx((0.01 * 2080 * 9.81, 0, 0.6)) and car.motor.torque == 320


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mass = 1580", "mass = -1580", r"car.toml: in \[body\]: mass must be above 0"),
        ("gear_ratio = 8.19", "", r"in \[drivetrain\]: gear_ratio is missing"),
        (
            "wheelbase = 2.70",
            "wheelbase = 2700",
            r"body.wheelbase \(2700\) must be less than body.length",
        ),
        ("power = 110e3", "power = 110", "0.0696 W/kg, outside 1 to 5000. Power is in watts"),
        ("power = 110e3", "power = 110e6", "W/kg, outside"),
        ("torque = 320", "torgue = 320", "Did you mean 'torque'"),
        ("[resistance]", "[resistance]\nrolling = 0.01", "either rolling and drag_area, or epa"),
        ("[resistance]", '[resistance]\nmethod = "brake"', "needs full_braking"),
        ("[motor]", "[motor]\nefficiency = [0.9]", "equally many entries"),
    ],
)
def test_impossible_cars_are_refused_by_name(tmp_path, old, new, message):
    (tmp_path / "car.toml").write_text((ASSETS / "cars/leaf.toml").read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_car(tmp_path / "car.toml")


def test_a_yaw_inertia_far_above_the_roll_inertia_compiles():
    spec = mujoco.MjSpec()
    Car({"base": "leaf", "body": {"yaw_inertia": 20_000}}).attach(spec)
    spec.compile()


def test_an_unknown_name_suggests_a_shipped_car():
    with pytest.raises(InputError, match="Did you mean 'model3'"):
        load_car("model 3")


def test_the_docs_list_every_key():
    page = (ASSETS.parents[1] / "docs/parts/car-files.md").read_text()
    assert [leaf.name for leaf in load_car().leaves() if f"| `{leaf.name}` |" not in page] == []
