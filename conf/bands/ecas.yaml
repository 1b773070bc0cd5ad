# The Eight-Color Asteroid Survey (Zellner, Tholen & Tedesco 1985, Icarus 61, 355).
# Half-maximum edges in nm.
s: [313.5, 360.5]
u: [329, 389]
b: [392, 482]
v: [521.5, 578.5]
w: [672, 730]
x: [812.5, 893.5]
p: [908, 988]
z: [1007.5, 1074.5]
