description: The learning curves of both precisions, over three seeds

parameters:
  precision: [float32, half]
  embedding: multichannel
  image_size: 64
  width: 16
  epochs: 1
  epoch_steps: 400
  validate_every: 100
  validation_size: 8
seeds: [1, 2, 3]
gpu_only: true
