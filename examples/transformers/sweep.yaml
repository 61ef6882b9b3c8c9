name: transformers
program: train.py
metric: {name: eval_loss, goal: minimize}
early_terminate: {type: hyperband, min_iter: 3}
parameters:
  lr: [0.003, 0.0003, 0.00003]
  width: [16, 32]
