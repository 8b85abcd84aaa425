<mujoco>
<option timestep="0.002" gravity="0 0 0"/><compiler meshdir="assets"/><asset><mesh name="a" file="a.obj"/><mesh name="b" file="sub/b.STL"/><texture name="t" type="2d" file="t.png"/></asset>
<worldbody>
<body name="arm"><joint name="j" axis="0 1 0" stiffness="500" damping="1"/><inertial pos="0.2 0 0" mass="1" diaginertia="0.01 0.01 0.01"/><geom type="mesh" mesh="a"/><geom type="mesh" mesh="b"/></body>
</worldbody>

</mujoco>
