# HotQCD's HISQ/tree action at finite temperature: Nt = 8, with a light mass of 1/27 of the strange.
# The coupling and the strange mass are those of SIMULATeQCD's parameter/applications/rhmc.param.
lattice: [32, 32, 32, 8]
gauge:
  action: symanzik
  beta: 6.285
  beta_convention: 10/g^2
quarks:
  action: hisq
  flavours:
    - {name: light, count: 2, mass: 0.00293}
    - {name: strange, count: 1, mass: 0.079}
run:
  output: out/l328f21b6285m00293m0790
  trajectories: 10000
  thermalisation: 500
  start: cold
  save_every: 10
measure:
  condensate: {every: 1, vectors: 8}
