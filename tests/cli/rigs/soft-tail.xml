<mujoco>
  <default><joint stiffness="200" damping="4"/></default>
  <worldbody>
    <body name="l0" pos="0 0 0"><joint name="j0" axis="0 1 0"/><geom type="capsule" size="0.04" mass="1" fromto="0 0 0 0 0 -0.25"/>
      <body name="l1" pos="0 0 -0.25"><joint name="j1" axis="0 1 0"/><geom type="capsule" size="0.04" mass="1" fromto="0 0 0 0 0 -0.25"/>
        <body name="l2" pos="0 0 -0.25"><joint name="j2" axis="0 1 0"/><geom type="capsule" size="0.04" mass="1" fromto="0 0 0 0 0 -0.25"/>
          <body name="l3" pos="0 0 -0.25"><joint name="j3" axis="0 1 0"/><geom type="capsule" size="0.04" mass="1" fromto="0 0 0 0 0 -0.25"/>
            <body name="l4" pos="0 0 -0.25"><joint name="j4" axis="0 1 0"/><geom type="capsule" size="0.04" mass="1" fromto="0 0 0 0 0 -0.25"/>
    </body></body></body></body></body>
  </worldbody>
</mujoco>
