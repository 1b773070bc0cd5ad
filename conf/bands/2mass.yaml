# Real response curves. A value may also be the path of your own curve's file.
J: 2mass.J
H: 2mass.H
Ks: 2mass.Ks
