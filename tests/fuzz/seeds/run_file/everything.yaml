#quarks.flavours.light.mass=0.02
lattice: [8, 8, 8, 4]
gauge: {action: one_loop, beta: 6.0, beta_convention: 10/g^2, u0: 0.86}
quarks:
  action: hisq
  flavours:
    - &light {name: light, count: 2, mass: 0.01, imaginary_mu: -0.1}
    - {<<: *light, name: "chärm", count: 0.5, mass: 0.6, naik_epsilon: auto}
md:
  length: 0.5
  integrator: force_gradient
  steps: 1e1
  levels: [{integrator: omf4, steps: 2}, {}]
  hasenbusch: [0.1, 0.3]
  pseudofermions: 2
  term_levels: [0, 0, 1, 1]
  gauge_level: 2
  force_tolerance: 1e-5
  action_tolerance: 1e-9
  force_rational_error: 1e-4
  action_rational_error: 1e-12
  force_precision: full
  force_filter: 0
  max_iterations: 5000
  spectrum_bound: auto
run:
  output: 'out/a b'
  trajectories: 1000
  thermalisation: 0
  retune_until: 20
  seed: 18446744073709551615
  stream: 3
  start: {tile: small.nersc}
  start_trajectory: 500
  checkpoint_every: 5
  checkpoint_interval: 3 min
  save_every: 10
  save_format: ildg
  save_precision: single
  walltime: 1-11:50:00
measure:
  condensate: {every: 1, vectors: exact}
  number_density: {vectors: 4}
  mesons: {every: 10, kind: corner_wall, source: [0, 2, 0, 1], axes: both}
  flow: {action: zeuthen, step: 0.01, until: 1, tolerance: 1e-5, interval: 0.1, precision: mixed}
  wilson_loops: {max_r: 2, max_t: 3}
  max_iterations: 100
device: {memory_limit: 2 GB, largest_allocation: 64MiB, arithmetic: Double-Float,
         mask: {subgroups: yes}, profile: true}
