# Two flavours of one-link quarks, against MILC's RHMC.
lattice: [4, 4, 4, 4]
gauge: {action: wilson, beta: 5.0}
quarks:
  action: staggered
  flavours:
    - {name: light, count: 2, mass: 0.1}
run: {output: out/naive_wilson_nf2, trajectories: 3100, thermalisation: 100, seed: 1, start: cold}
measure:
  condensate: {every: 1, vectors: 2}
