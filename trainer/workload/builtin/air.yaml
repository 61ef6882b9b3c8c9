description: A model whose picture survives a loudspeaker, a room and a phone, for hide and reveal

metric: {name: reverb/ssim, goal: maximize}
columns: [sound_snr, reverb/ssim, reverb/psnr, wav/ssim, wav/psnr, val/snr]

parameters:
  transform: ofdm
  embedding: air
  channel: waveform
  noise_snr: 35
  curriculum: constant
  width: 32
  lr: 0.002
  epochs: 2
  epoch_steps: 1000
  validation_size: 32
