import mujoco
import pytest

from fieldgym import InputError
from fieldgym.physics.mating import LatchConfig, read_sdf

BLOCK = """<plugin name="mate" filename="libplugAndSocketPlugin.so">
  <socketTubeLink>dock</socketTubeLink> <{plate}>pad</{plate}> <plugLink>peg</plugLink>
  <!-- 8.6° is the default --> <rollAlignmentTolerance> 0.3 </rollAlignmentTolerance>
  <matingForce>25</matingForce> <unmatingForce>1.25e2</unmatingForce>
</plugin>"""


@pytest.mark.parametrize("plate", ["sensorPlateLink", "sensorPlateName"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_block_inside_a_model_file(tmp_path, plate, encoding):
    other = '<plugin name="other"><a>1</a></plugin>'
    text = f'<?xml version="1.0"?>\r\n<sdf><model>{other}{BLOCK}</model></sdf>'
    (tmp_path / "model.sdf").write_bytes(text.format(plate=plate).encode(encoding))
    (block,) = read_sdf(tmp_path / "model.sdf")
    assert block.latch == LatchConfig(roll_tolerance=0.3, mating_force=25, unmating_force=125)
    spec = mujoco.MjSpec()
    for name in ("dock", "pad", "peg", "left_finger_tip", "palm"):
        spec.worldbody.add_body(name=name)
    mating = block.mating(spec)
    assert (mating.sockets[0].plate, mating.plugs[0].body, mating.grippers) == (
        "pad",
        "peg",
        ("left_finger_tip",),
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (">25<", ">-25<", "<matingForce>: mating_force must be at least 0"),
        (">25<", ">strong<", "'strong' is not a number"),
        (">25<", ">1,250<", "thousands or decimals"),
        (">25<", ">${force}<", "run xacro"),
        ("plugLink>", "plugLnk>", "Did you mean 'plugLink'"),
        ("</plugin>", "<sensorPlateName>x</sensorPlateName></plugin>", "already set it to 'pad'"),
        ("</plugin>", "", "not valid XML.*line 5"),
        ("<plugin ", '<!DOCTYPE a [<!ENTITY b "c">]><plugin ', "entity is not allowed"),
        ("plugin", "link", "has no <plugin> block"),
    ],
)
def test_a_bad_block_is_named(tmp_path, old, new, message):
    (tmp_path / "bad.sdf").write_text(
        BLOCK.format(plate="sensorPlateLink").replace(old, new), encoding="utf-8"
    )
    with pytest.raises(InputError, match=f"bad.sdf: .*{message}"):
        read_sdf(tmp_path / "bad.sdf")
