# 2+1 flavours of one-link quarks, against MILC's RHMC.
lattice: [4, 4, 4, 4]
gauge: {action: wilson, beta: 4.9}
quarks:
  action: staggered
  flavours:
    - {name: light, count: 2, mass: 0.05}
    - {name: strange, count: 1, mass: 0.2}
run: {output: out/naive_wilson_nf2p1, trajectories: 3100, thermalisation: 100, seed: 1, start: cold}
measure:
  condensate: {every: 1, vectors: 2}
