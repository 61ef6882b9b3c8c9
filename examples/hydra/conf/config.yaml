lr: 0.01
epochs: 20
seed: 1
model:
  width: 32

hydra:
  sweeper:
    params:
      lr: 0.03,0.003,0.0003
      model.width: choice(16, 32)
