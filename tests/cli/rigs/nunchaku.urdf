<robot name="nunchaku">
  <link name="grip">
    <inertial><mass value="2"/><inertia ixx="0.02" iyy="0.02" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><cylinder radius="0.04" length="0.3"/></geometry></collision>
  </link>
  <link name="stick">
    <inertial><origin xyz="0 0 0.17"/><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.17"/><geometry><box size="0.07 0.07 0.3"/></geometry></collision>
  </link>
  <joint name="cord" type="revolute">
    <parent link="grip"/><child link="stick"/><origin xyz="0 0 0.17"/><axis xyz="1 0 0"/>
    <limit lower="-0.3" upper="1.2" effort="1" velocity="1"/><dynamics damping="0.05"/>
  </joint>
</robot>
