# MILC's HISQ ensemble l2464f211b600m0102m0509m635, also known as a12m310. The name gives the
# coupling and masses; u0 and the charm's epsilon are from ks_spectrum/test/
# ks_spectrum_hisq.fpi_3800.sh in the MILC code.
lattice: [24, 24, 24, 64]
gauge:
  action: one_loop
  beta: 6.0
  u0: 0.86372
quarks:
  action: hisq
  flavours:
    - {name: light, count: 2, mass: 0.0102}
    - {name: strange, count: 1, mass: 0.0509}
    - {name: charm, count: 1, mass: 0.635, naik_epsilon: -0.230802}
run:
  output: out/l2464f211b600m0102m0509m635
  trajectories: 5300
  thermalisation: 300
  start: cold
  save_every: 5
measure:
  condensate: {every: 1, vectors: 4}
  mesons: {every: 5}
  flow: {every: 5, action: symanzik, step: 0.03, until: 3.0}
