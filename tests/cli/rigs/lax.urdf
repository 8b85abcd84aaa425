<?xml version="1.0"?>
<!-- made by xacro -- do not edit -->
<robot name="r">
  <link name="base"><inertial><mass value="0.5"/><inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
   <visual><geometry><mesh filename="package://r/meshes/base.dae"/></geometry></visual><collision><geometry><mesh filename="package://r/meshes/base.dae"/></geometry></collision></link>
  <link name="a"><inertial><origin xyz="0 0 -0.25"/><mass value="3"/><inertia ixx="0.06" iyy="0.06" izz="0.005" ixy="0" ixz="0" iyz="0"/></inertial><collision><geometry><mesh filename="package://r/meshes/a.stl"/></geometry></collision></link>
  <link name="b"><inertial><origin xyz="0 0 -0.25"/><mass value="3"/><inertia ixx="0.06" iyy="0.06" izz="0.005" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="j1" type="continuous"><parent link="base"/><child link="a"/><axis xyz="0 1 0"/></joint>
  <joint name="j2" type="continuous"><parent link="base"/><child link="b"/><axis xyz="0 1 0"/><mimic joint="j1"/></joint>
  <transmission name="t"><joint name="j1"/></transmission><gazebo><sensor:x/></gazebo>
</robot>
