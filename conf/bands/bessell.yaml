# Real response curves. A value may also be the path of your own curve's file.
U: bessell.U
B: bessell.B
V: bessell.V
R: bessell.R
I: bessell.I
