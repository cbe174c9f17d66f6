# For the script beside it, which sets the output folder. Trajectories are short to save time.
lattice: [46, 46, 46, 46]
gauge: {action: wilson, beta: 5.6}
quarks:
  action: staggered
  flavours:
    - {name: light, count: 2, mass: 0.02}
    - {name: strange, count: 1, mass: 0.08}
md: {length: 0.25}
run: {output: out/large, trajectories: 3, thermalisation: 10, seed: 46, start: hot}
