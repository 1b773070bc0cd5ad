# @package _global_
# The asteroid paper's question, asked of Rubin's filters: what does y add to griz?
defaults:
  - override /model: template
  - override /data: demeo2009

compare:
  gri: {g: lsst.g, r: lsst.r, i: lsst.i}
  griz: {g: lsst.g, r: lsst.r, i: lsst.i, z: lsst.z}
  grizy: {g: lsst.g, r: lsst.r, i: lsst.i, z: lsst.z, y: lsst.y}
