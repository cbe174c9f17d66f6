# The HISQ 2+1 trajectory that is timed against other programs, at zero temperature.
# Time it on a thermalised field; a smaller one will do: --set "run.start={tile: FIELD}".
lattice: [32, 32, 32, 32]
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
  output: out/benchmark-32x32
  trajectories: 45
  thermalisation: 40
  start: cold
