<!-- RexROV at the work site, to open in MuJoCo's viewer. -->
<mujoco model="subsea">
  <include file="seabed.xml"/>
  <include file="rexrov.xml"/>
</mujoco>
