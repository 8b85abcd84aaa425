<mujoco>
<option timestep="0.002" gravity="0 0 0"/>
<worldbody>
<body name="arm"><joint name="j" axis="0 1 0" /><inertial pos="0.2 0 0" mass="1" diaginertia="0.01 0.01 0.01"/></body>
</worldbody>
<actuator><position name="servo" joint="j" kp="-5"/></actuator>
</mujoco>
