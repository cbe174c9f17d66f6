# Four light flavours, against Keegan and de Forcrand's 2018 talk on arXiv:1808.01829.
lattice: [8, 8, 8, 8]
gauge: {action: wilson, beta: 5.12}
quarks:
  action: staggered
  flavours:
    - {name: light, count: 4, mass: 0.002}
run: {output: out/published_nf4, trajectories: 700, thermalisation: 100, seed: 1, start: cold}
