<!--
  The iCub 2.5's right arm and hand, in the robot's root frame turned to face +x, with z up.
  Lengths, joint limits and masses are the robot's. Gains, springs, damping, armature and friction are assumed.
  The frame of the body "hand" lies on the palm's skin: x towards the fingers, y towards the little finger.
  Contact bits: 1 the surroundings, 2 the thumb, 4 the palm.
-->
<mujoco model="icub_arm">
  <option timestep="0.01" integrator="discrete" cone="elliptic" impratio="10" fricmix="min"/>

  <asset>
    <material name="shell" rgba="0.93 0.93 0.94 1" specular="0.5" shininess="0.6"/>
    <material name="metal" rgba="0.68 0.7 0.74 1" specular="0.8" shininess="0.7"/>
    <material name="dark" rgba="0.2 0.21 0.24 1" specular="0.4"/>
    <material name="skin" rgba="0.1 0.16 0.3 1" specular="0.1"/>
    <material name="red" rgba="0.78 0.1 0.12 1" specular="0.5" shininess="0.6"/>
  </asset>

  <default>
    <default class="icub">
      <geom contype="1" conaffinity="0" solimp="0.98 0.995 0.001" friction="0.3" material="metal"/>
      <default class="upper">
        <joint armature="0.05" damping="4"/>
        <!-- The filter smooths the steps between targets. -->
        <position kp="80" forcerange="-30 30" timeconst="0.03" inheritrange="1"/>
      </default>
      <default class="wrist">
        <joint armature="0.005" damping="0.4"/>
        <position kp="10" forcerange="-4 4" timeconst="0.03" inheritrange="1"/>
      </default>
      <default class="driven">
        <joint range="0 90" armature="0.0004" damping="0.02"/>
        <position kp="0.6" forcerange="-0.7 0.7" inheritrange="1"/>
      </default>
      <!-- One tendon closes several joints against their springs, so a finger wraps around what it meets. -->
      <default class="sprung">
        <joint range="0 90" armature="0.0002" damping="0.008" stiffness="0.12"/>
        <!-- The gain exceeds the servo's stiffness by the springs', so a free finger reaches its target. -->
        <general biastype="affine" gainprm="0.46" biasprm="0 -0.4 0" forcerange="-0.7 0.7" ctrlrange="0 3.14159265"/>
      </default>
      <default class="link">
        <geom type="capsule" size="0.0065" mass="0.01" contype="3"/>
        <default class="thumb_link">
          <geom contype="1" conaffinity="2"/>
        </default>
        <default class="tip">
          <geom fromto="0.0035 0 0 0.018 0 0" contype="7" condim="4" friction="1.5 0.003" material="skin"/>
          <default class="thumb_tip">
            <geom contype="5" conaffinity="2"/>
          </default>
        </default>
      </default>
      <default class="scenery">
        <geom group="2" contype="0" mass="0" material="shell"/>
        <default class="metal">
          <geom material="metal"/>
        </default>
        <default class="knuckle">
          <geom type="cylinder" size="0.005 0.0069" material="dark"/>
        </default>
      </default>
    </default>
  </default>

  <!-- The robot's controller holds the arm's weight. The hand's gravcomp covers its fingers too. -->
  <worldbody>
    <body name="shoulder" childclass="icub" pos="0.01082 -0.11012 0.1753" xyaxes="0 0 1 0.96593 0.25882 0">
      <joint name="shoulder_pitch" class="upper" range="-95.5 10"/>
      <inertial pos="0 0 0" mass="0.1" diaginertia="1e-4 1e-4 1e-4"/>
      <geom class="scenery" type="cylinder" size="0.034 0.02" pos="0 0 0.02" material="dark"/>
      <body name="shoulder_ring" euler="90 0 -90">
        <joint name="shoulder_roll" class="upper" range="0 160.8"/>
        <inertial pos="0 0 0" mass="0.1" diaginertia="1e-4 1e-4 1e-4"/>
        <geom class="scenery" size="0.042" material="red"/>
        <body name="upper_arm" euler="-90 0 -105" gravcomp="1">
          <joint name="shoulder_yaw" class="upper" range="-37 80"/>
          <geom type="capsule" size="0.035" fromto="0 0 -0.05 -0.006 0 -0.105" mass="0.745" material="shell"/>
          <geom class="metal" type="cylinder" size="0.022" fromto="-0.006 0 -0.1 -0.015 0 -0.15"/>
          <body name="elbow" pos="-0.015 0 -0.15228" euler="-90 0 0">
            <joint name="elbow" class="upper" range="15 106"/>
            <inertial pos="0 0 0" mass="0.05" diaginertia="3e-5 3e-5 3e-5"/>
            <geom class="scenery" type="cylinder" size="0.024 0.028" material="dark"/>
            <geom class="scenery" type="cylinder" size="0.014 0.03" material="red"/>
            <body name="forearm" pos="0.015 0 0" euler="90 0 -90" gravcomp="1">
              <joint name="wrist_prosup" class="wrist" range="-60 60"/>
              <geom type="capsule" size="0.03" fromto="0 0 -0.04 0 0 -0.098" mass="0.635" material="shell"/>
              <geom class="metal" type="cylinder" size="0.02" fromto="0 0 -0.1 0 0 -0.133"/>
              <body name="wrist" pos="0 0 -0.1413" euler="90 0 90">
                <joint name="wrist_pitch" class="wrist" range="-80 25"/>
                <inertial pos="0 0 0" mass="0.036" diaginertia="1e-5 1e-5 1e-5"/>
                <geom class="scenery" type="cylinder" size="0.014 0.024" material="dark"/>
                <body name="hand" pos="-0.0625 -0.02598 0" euler="90 0 180" gravcomp="1.8">
                  <joint name="wrist_yaw" class="wrist" pos="-0.0625 0 -0.02598" range="-20 25"/>
                  <geom name="palm" type="box" pos="-0.0275 -0.001 -0.0125" size="0.0325 0.032 0.0125"
                        mass="0.248" conaffinity="4" friction="1.5" group="3"/>
                  <geom class="metal" type="box" pos="-0.0275 -0.001 -0.0125" size="0.0325 0.026 0.0115"/>
                  <geom class="metal" type="capsule" size="0.0105" fromto="-0.05 0.0205 -0.0125 -0.005 0.0205 -0.0125"/>
                  <geom class="metal" type="capsule" size="0.0105" fromto="-0.05 -0.0225 -0.0125 -0.005 -0.0225 -0.0125"/>
                  <geom class="scenery" type="ellipsoid" pos="-0.026 -0.001 -0.022" size="0.036 0.032 0.011"/>
                  <geom class="scenery" type="box" pos="-0.0175 0.011 -0.001" size="0.021 0.0135 0.001" material="skin"/>
                  <geom class="scenery" type="box" pos="-0.0045 -0.014 -0.001" size="0.008 0.0125 0.001" material="skin"/>

                  <body name="thumb0" pos="-0.0235 -0.012 -0.0015" xyaxes=".4837 -.8743 -.0403 .083 0 .9965">
                    <joint name="thumb0" class="driven"/>
                    <inertial pos="0.01055 0 0" mass="0.01" diaginertia="2e-7 4e-7 4e-7"/>
                    <geom class="metal" type="capsule" size="0.0062" fromto="0 0 0 0.0211 0.0049 0"/>
                    <body name="thumb1" pos="0.0211 0.0049 0" euler="-90 0 0">
                      <joint name="thumb1" class="driven"/>
                      <geom class="thumb_link" fromto="0 0 0 0.026 0 0"/>
                      <geom class="knuckle"/>
                      <body name="thumb2" pos="0.026 0 0">
                        <joint name="thumb2" class="sprung"/>
                        <geom class="thumb_link" fromto="0 0 0 0.022 0 0"/>
                        <geom class="knuckle"/>
                        <body name="thumb3" pos="0.022 0 0">
                          <joint name="thumb3" class="sprung"/>
                          <geom name="thumb_tip" class="thumb_tip"/>
                          <geom class="knuckle"/>
                        </body>
                      </body>
                    </body>
                  </body>

                  <body name="index0" pos="0.00175 -0.02622 -0.0107" xyaxes=".9974 -.0712 .0062 .0715 .9936 -.0869">
                    <joint name="index0" class="driven" limited="false"/>
                    <inertial pos="0.0074 0 0" mass="0.01" diaginertia="2e-7 4e-7 4e-7"/>
                    <geom class="metal" type="capsule" size="0.0062" fromto="0 0 0 0.0148 0.00175 0"/>
                    <body name="index1" pos="0.0148 0.00175 0" euler="90 0 0">
                      <joint name="index1" class="driven"/>
                      <geom class="link" fromto="0 0 0 0.0259 0 0"/>
                      <geom class="knuckle"/>
                      <body name="index2" pos="0.0259 0 0">
                        <joint name="index2" class="sprung"/>
                        <geom class="link" fromto="0 0 0 0.022 0 0"/>
                        <geom class="knuckle"/>
                        <body name="index3" pos="0.022 0 0">
                          <joint name="index3" class="sprung"/>
                          <geom name="index_tip" class="tip"/>
                          <geom class="knuckle"/>
                        </body>
                      </body>
                    </body>
                  </body>

                  <body name="middle0" pos="0.0025 -0.00977 -0.0116" xyaxes="1 0 0 0 1 0">
                    <!-- The middle finger does not spread. -->
                    <inertial pos="0.00765 0 0" mass="0.01" diaginertia="2e-7 4e-7 4e-7"/>
                    <geom class="metal" type="capsule" size="0.0062" fromto="0 0 0 0.0153 0.0022 0"/>
                    <body name="middle1" pos="0.0153 0.0022 0" euler="90 0 0">
                      <joint name="middle1" class="driven"/>
                      <geom class="link" fromto="0 0 0 0.0258 0 0"/>
                      <geom class="knuckle"/>
                      <body name="middle2" pos="0.0258 0 0">
                        <joint name="middle2" class="sprung"/>
                        <geom class="link" fromto="0 0 0 0.024 0 0"/>
                        <geom class="knuckle"/>
                        <body name="middle3" pos="0.024 0 0">
                          <joint name="middle3" class="sprung"/>
                          <geom name="middle_tip" class="tip"/>
                          <geom class="knuckle"/>
                        </body>
                      </body>
                    </body>
                  </body>

                  <body name="ring0" pos="0.00163 0.00565 -0.011" xyaxes=".9906 .1063 -.0867 -.1059 .9943 .0093">
                    <joint name="ring0" class="driven" limited="false"/>
                    <inertial pos="0.0074 0 0" mass="0.01" diaginertia="2e-7 4e-7 4e-7"/>
                    <geom class="metal" type="capsule" size="0.0062" fromto="0 0 0 0.0148 0.00175 0"/>
                    <body name="ring1" pos="0.0148 0.00175 0" euler="90 0 0">
                      <joint name="ring1" class="sprung"/>
                      <geom class="link" fromto="0 0 0 0.0259 0 0"/>
                      <geom class="knuckle"/>
                      <body name="ring2" pos="0.0259 0 0">
                        <joint name="ring2" class="sprung"/>
                        <geom class="link" fromto="0 0 0 0.022 0 0"/>
                        <geom class="knuckle"/>
                        <body name="ring3" pos="0.022 0 0">
                          <joint name="ring3" class="sprung"/>
                          <geom name="ring_tip" class="tip"/>
                          <geom class="knuckle"/>
                        </body>
                      </body>
                    </body>
                  </body>

                  <body name="little0" pos="-0.00039 0.02454 -0.01" xyaxes=".9906 .1063 -.0867 -.1059 .9943 .0093">
                    <joint name="little0" class="driven" limited="false"/>
                    <inertial pos="0.0074 0 0" mass="0.01" diaginertia="2e-7 4e-7 4e-7"/>
                    <geom class="metal" type="capsule" size="0.0062" fromto="0 0 0 0.0148 -0.00175 0"/>
                    <body name="little1" pos="0.0148 -0.00175 0" euler="90 0 0">
                      <joint name="little1" class="sprung"/>
                      <geom class="link" fromto="0 0 0 0.0219 0 0"/>
                      <geom class="knuckle"/>
                      <body name="little2" pos="0.0219 0 0">
                        <joint name="little2" class="sprung"/>
                        <geom class="link" fromto="0 0 0 0.019 0 0"/>
                        <geom class="knuckle"/>
                        <body name="little3" pos="0.019 0 0">
                          <joint name="little3" class="sprung"/>
                          <geom name="little_tip" class="tip"/>
                          <geom class="knuckle"/>
                        </body>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <equality>
    <joint joint1="index0" joint2="ring0" polycoef="0 -1 0 0 0" solimp="0.99 0.999 0.001"/>
    <joint joint1="little0" joint2="ring0" solimp="0.99 0.999 0.001"/>
  </equality>

  <tendon>
    <fixed name="thumb_distal">
      <joint joint="thumb2" coef="1"/>
      <joint joint="thumb3" coef="1"/>
    </fixed>
    <fixed name="index_distal">
      <joint joint="index2" coef="1"/>
      <joint joint="index3" coef="1"/>
    </fixed>
    <fixed name="middle_distal">
      <joint joint="middle2" coef="1"/>
      <joint joint="middle3" coef="1"/>
    </fixed>
    <fixed name="pinky">
      <joint joint="ring1" coef="0.5"/>
      <joint joint="ring2" coef="0.5"/>
      <joint joint="ring3" coef="0.5"/>
      <joint joint="little1" coef="0.5"/>
      <joint joint="little2" coef="0.5"/>
      <joint joint="little3" coef="0.5"/>
    </fixed>
  </tendon>

  <!-- The robot's 16 axes, in its own order. Controls are target angles in radians. -->
  <actuator>
    <position name="shoulder_pitch" joint="shoulder_pitch" class="upper"/>
    <position name="shoulder_roll" joint="shoulder_roll" class="upper"/>
    <position name="shoulder_yaw" joint="shoulder_yaw" class="upper"/>
    <position name="elbow" joint="elbow" class="upper"/>
    <position name="wrist_prosup" joint="wrist_prosup" class="wrist"/>
    <position name="wrist_pitch" joint="wrist_pitch" class="wrist"/>
    <position name="wrist_yaw" joint="wrist_yaw" class="wrist"/>
    <!-- 0 is spread and 60 degrees is together. -->
    <general name="hand_finger" joint="ring0" gear="-3" biastype="affine" gainprm="0.15" biasprm="-0.15707963 -0.15 0"
             ctrlrange="0 1.04719755" forcerange="-0.7 0.7"/>
    <position name="thumb_oppose" joint="thumb0" class="driven" kp="2"/>
    <position name="thumb_proximal" joint="thumb1" class="driven"/>
    <general name="thumb_distal" tendon="thumb_distal" class="sprung"/>
    <position name="index_proximal" joint="index1" class="driven"/>
    <general name="index_distal" tendon="index_distal" class="sprung"/>
    <position name="middle_proximal" joint="middle1" class="driven"/>
    <general name="middle_distal" tendon="middle_distal" class="sprung"/>
    <general name="pinky" tendon="pinky" class="sprung" gainprm="0.48" ctrlrange="0 4.71238898"/>
  </actuator>
</mujoco>
