# 2+1 flavours of one-link staggered quarks on 32^4. `quarkiln check` gives the memory needed.
lattice: [32, 32, 32, 32]
gauge:
  action: wilson
  beta: 5.5
quarks:
  action: staggered
  flavours:
    - {name: light, count: 2, mass: 0.01}
    - {name: strange, count: 1, mass: 0.05}
run:
  output: out/one-link-32x32
  trajectories: 500
  thermalisation: 100
  seed: 1
  save_every: 20
measure:
  condensate: {every: 1, vectors: 4}
  mesons: {every: 10}
