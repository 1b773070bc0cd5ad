# Real response curves. A value may also be the path of your own curve's file.
u: sdss.u
g: sdss.g
r: sdss.r
i: sdss.i
z: sdss.z
