"""Taxels on both jaws of a gripper of your own, which squeezes a ball and lets it go."""

import mujoco

from fieldgym.physics import bind
from fieldgym.physics.skin import Events, Patch, Skin, box_grid, find_contacts

JAW = (0.005, 0.02, 0.02)  # m, half-sizes
PITCH = 0.004  # m between taxels

spec = mujoco.MjSpec.from_string("""
<mujoco><option gravity="0 0 0"/>
  <default><joint type="slide" damping="20"/><geom type="box" size="0.005 0.02 0.02"/></default>
  <worldbody>
    <body name="left" pos="-0.03 0 0"><joint name="left" axis="1 0 0"/><geom/></body>
    <body name="right" pos="0.03 0 0"><joint name="right" axis="-1 0 0"/><geom/></body>
    <body pos="0 0.007 0"><freejoint/><geom type="sphere" size="0.02"/></body>
  </worldbody>
  <actuator><motor joint="left"/><motor joint="right"/></actuator>
</mujoco>""")

# Each jaw has a grid on the face that looks at the other.
left = Patch("left", box_grid(JAW, PITCH, "+x"))
right = Patch("right", box_grid(JAW, PITCH, "-x"))
skin = Skin([left, right], events=Events())
skin.attach(spec)
data = mujoco.MjData(spec.compile())
worlds = bind(data, skin)

for force in (1.0, 3.0, -0.5):
    data.ctrl = force
    worlds.step(250)  # or worlds.update() before each mj_step of your own
    print(f"motors at {force:g} N: {skin.on.sum()} on and {skin.off.sum()} off spikes so far")
    for contact in find_contacts(skin):
        squeeze = abs(contact.force[0])
        y = 1000 * contact.cop[1]
        print(f"  {squeeze:.2f} N on {len(contact.taxels)} taxels, at y = {y:.1f} mm")
print("last spikes (time, taxel, polarity):", skin.spike_stream()[-3:])
