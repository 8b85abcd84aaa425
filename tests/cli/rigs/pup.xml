<mujoco model="pup">
  <default><joint damping="0.3" armature="0.005" limited="true"/><geom type="capsule" size="0.035"/></default>
  <worldbody>
    <geom type="box" size="0.5 0.5 0.3" pos="0 0 0.3"/>
    <body name="trunk" pos="0 0 1">
      <freejoint/>
      <geom type="box" size="0.25 0.1 0.07"/>
      <body name="head" pos="0.3 0 0.08">
        <joint name="nod" type="ball" range="0 40"/>
        <geom type="ellipsoid" size="0.1 0.06 0.06" pos="0.07 0 0"/>
      </body>
      <body name="foreleg" pos="0.2 0 -0.07">
        <joint name="shoulder y" axis="0 1 0" range="-60 45"/>
        <joint name="shoulder x" axis="1 0 0" range="-20 30"/>
        <geom fromto="0 0 0 0 0 -0.2"/>
        <body name="paw" pos="0 0 -0.2">
          <joint name="wrist" axis="0 -1 0" range="-5 100"/>
          <geom fromto="0 0 0 0 0 -0.18"/>
        </body>
      </body>
      <body name="hind leg" pos="-0.2 0 -0.07">
        <joint name="hip x" axis="1 0 0" range="-15 35"/>
        <joint name="hip z" axis="0 0 1" range="-30 10"/>
        <joint name="hip y" axis="0 1 0" range="-70 20"/>
        <geom type="cylinder" fromto="0 0 0 0 0 -0.3"/>
      </body>
    </body>
  </worldbody>
</mujoco>
