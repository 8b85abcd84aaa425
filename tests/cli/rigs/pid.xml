<mujoco>
<option timestep="0.002" gravity="0 0 0"/><extension><plugin plugin="mujoco.pid"><instance name="p"><config key="kp" value="500"/><config key="ki" value="9000"/><config key="kd" value="1"/></instance></plugin></extension>
<worldbody>
<body name="arm"><joint name="j" axis="0 1 0" /><inertial pos="0.2 0 0" mass="1" diaginertia="0.01 0.01 0.01"/></body>
</worldbody>
<actuator><plugin name="servo" joint="j" plugin="mujoco.pid" instance="p" actdim="1"/></actuator>
</mujoco>
