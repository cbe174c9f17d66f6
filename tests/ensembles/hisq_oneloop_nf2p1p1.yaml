# HISQ 2+1+1 with the one-loop Symanzik action, against MILC's RHMC.
lattice: [4, 4, 4, 4]
gauge: {action: one_loop, beta: 5.8, u0: 0.85535}
quarks:
  action: hisq
  flavours:
    - {name: light, count: 2, mass: 0.05}
    - {name: strange, count: 1, mass: 0.15}
    - {name: charm, count: 1, mass: 0.8, naik_epsilon: -0.330768}
run: {output: out/hisq_oneloop_nf2p1p1, trajectories: 2100, thermalisation: 100, seed: 1, start: cold}
measure:
  condensate: {every: 1, vectors: 4}
