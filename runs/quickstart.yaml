# 2+1 flavours of one-link staggered quarks on a tiny lattice: about a minute without a GPU.
#   quarkiln run runs/quickstart.yaml
#   quarkiln analyze out/quickstart --report out/quickstart.html
lattice: [4, 4, 4, 4]
gauge:
  action: wilson
  beta: 4.8
quarks:
  action: staggered
  flavours:
    - {name: light, count: 2, mass: 0.1}
    - {name: strange, count: 1, mass: 0.25}
run:
  output: out/quickstart
  trajectories: 1000
  thermalisation: 100
  seed: 1
  save_every: 100
measure:
  condensate: {every: 1, vectors: 2}
