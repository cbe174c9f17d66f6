# HISQ 2+1 on 46^4, with the action of the benchmark. `quarkiln check` prints the memory needed.
lattice: [46, 46, 46, 46]
gauge:
  action: symanzik
  beta: 6.445
  beta_convention: 10/g^2
quarks:
  action: hisq
  flavours:
    - {name: light, count: 2, mass: 0.00241}
    - {name: strange, count: 1, mass: 0.0652}
run:
  output: out/hisq-46x46
  trajectories: 2000
  thermalisation: 300
  start: cold
  save_every: 10
measure:
  condensate: {every: 1, vectors: 2}
