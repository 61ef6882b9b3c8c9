description: Eight small models that hide a picture in a sound, trained for a few seconds each

parameters:
  image_size: 64
  epochs: 1
  epoch_steps: 500
  validate_every: 100
  validation_size: 16

# Half of the 16 combinations, in a ring: each row differs from the next in one factor, so `ablate effects` has two pairs for each.
rows:
  - {beta: 0.5, waveform_loss: l1, embedding: ws-replicate, container: small}
  - {beta: 0.9, waveform_loss: l1, embedding: ws-replicate, container: small}
  - {beta: 0.9, waveform_loss: softdtw, embedding: ws-replicate, container: small}
  - {beta: 0.9, waveform_loss: softdtw, embedding: multichannel, container: small}
  - {beta: 0.9, waveform_loss: softdtw, embedding: multichannel, container: large}
  - {beta: 0.5, waveform_loss: softdtw, embedding: multichannel, container: large}
  - {beta: 0.5, waveform_loss: l1, embedding: multichannel, container: large}
  - {beta: 0.5, waveform_loss: l1, embedding: ws-replicate, container: large}
