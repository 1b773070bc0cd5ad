# Real response curves. A value may also be the path of your own curve's file.
g: panstarrs.g
r: panstarrs.r
i: panstarrs.i
z: panstarrs.z
y: panstarrs.y
