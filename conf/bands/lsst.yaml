# Real response curves. A value may also be the path of your own curve's file.
u: lsst.u
g: lsst.g
r: lsst.r
i: lsst.i
z: lsst.z
y: lsst.y
