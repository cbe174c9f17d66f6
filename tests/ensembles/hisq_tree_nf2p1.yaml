# HISQ 2+1 with the tree-level Symanzik action, against MILC's RHMC.
lattice: [4, 4, 4, 4]
gauge: {action: symanzik, beta: 6.4, beta_convention: 10/g^2}
quarks:
  action: hisq
  flavours:
    - {name: light, count: 2, mass: 0.05}
    - {name: strange, count: 1, mass: 0.2}
run: {output: out/hisq_tree_nf2p1, trajectories: 2100, thermalisation: 100, seed: 1, start: cold}
measure:
  condensate: {every: 1, vectors: 4}
