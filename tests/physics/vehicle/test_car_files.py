import mujoco
import pytest

from fieldgym import InputError
from fieldgym.physics.vehicle import Car, load_car
from fieldgym.physics.vehicle.car_files import car_files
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


def test_a_base_may_be_a_file_beside_the_one_that_names_it(tmp_path, monkeypatch):
    (tmp_path / "fleet/shared").mkdir(parents=True)
    van = tmp_path / "fleet/van.toml"
    loaded = tmp_path / "fleet/shared/loaded.toml"
    strong = tmp_path / "fleet/shared/strong.toml"
    van.write_text('base = "shared/loaded.toml"\nname = "Van"')
    loaded.write_text('base = "strong.toml"\nbody.payload = 600\nname = "Loaded"')
    strong.write_text('base = "leaf"\nmotor.torque = 400')
    car = load_car(van)
    assert (car.name, car.body.payload, car.motor.torque, car.body.mass) == ("Van", 600, 400, 1580)
    assert car_files(van) == [van, loaded, strong]
    assert car_files("leaf") == []

    monkeypatch.chdir(tmp_path)
    assert load_car({"base": "fleet/van.toml", "name": "Van"}) == car


@pytest.mark.parametrize(
    ("base_of_second", "message"),
    [
        ('"first.toml"', r"first.toml: .*second.toml: the bases go in a circle"),
        ('"./second.toml"', "the bases go in a circle"),
        ('"lost.toml"', r"second.toml: .*lost.toml"),
        ('"laef"', r"second.toml: unknown base 'laef'. Did you mean 'leaf'"),
        ("3", "second.toml: base must be a shipped car or a file"),
        ('"leaf"\nbody.mass = 0', r"second.toml: in \[body\]: mass must be above 0"),
    ],
)
def test_a_bad_base_is_refused_with_the_file_that_names_it(tmp_path, base_of_second, message):
    (tmp_path / "first.toml").write_text('base = "second.toml"')
    (tmp_path / "second.toml").write_text(f"base = {base_of_second}")
    with pytest.raises(InputError, match=message):
        load_car(tmp_path / "first.toml")


def test_a_chain_of_bases_has_a_limit(tmp_path):
    for number in range(20):
        (tmp_path / f"{number}.toml").write_text(f'base = "{number + 1}.toml"')
    with pytest.raises(InputError, match="at most 16 files"):
        load_car(tmp_path / "0.toml")
