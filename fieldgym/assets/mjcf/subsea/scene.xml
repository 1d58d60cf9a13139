<!-- The ROV at the work site. The tasks add their connectors to this. -->
<mujoco model="subsea">
  <include file="seabed.xml"/>
  <include file="rexrov.xml"/>
</mujoco>
