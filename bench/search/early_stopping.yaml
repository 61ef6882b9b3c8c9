method: random
run_cap: 27
metric: {name: val/ssim, goal: maximize}
early_terminate: {type: hyperband, min_iter: 2, eta: 3}
parameters:
  lr: {distribution: log_uniform_values, min: 1e-4, max: 1e-2}
  beta: {min: 0.3, max: 0.99}
  embedding: [ws-replicate, multichannel]
  width: [32, 64]
  image_size: 64
  epochs: 1
  epoch_steps: 540
  validate_every: 30
  validation_size: 8
