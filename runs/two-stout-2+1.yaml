# 2+1 flavours with two steps of stout smearing and the tree-level Symanzik action. The lattice,
# coupling and masses are those of OpenStaPLE's build/input.example.
lattice: [24, 24, 24, 24]
gauge:
  action: symanzik
  beta: 3.75
  beta_convention: 6/g^2
quarks:
  action: stout
  stout: {steps: 2, rho: 0.15}
  flavours:
    - {name: light, count: 2, mass: 0.00179}
    - {name: strange, count: 1, mass: 0.0503}
run:
  output: out/two-stout-b3750
  trajectories: 5000
  thermalisation: 300
  start: cold
  save_every: 10
measure:
  condensate: {every: 1, vectors: 4}
  flow: {every: 10, action: wilson, step: 0.02, until: 2.5}
