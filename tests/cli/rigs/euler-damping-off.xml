<mujoco>
<option timestep="0.002" gravity="0 0 0"><flag eulerdamp="disable"/></option>
<worldbody>
<body name="arm"><joint name="j" axis="0 1 0" stiffness="500" damping="1"/><inertial pos="0.2 0 0" mass="1" diaginertia="0.01 0.01 0.01"/></body>
</worldbody>

</mujoco>
