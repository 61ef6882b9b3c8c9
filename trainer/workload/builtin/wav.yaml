description: A model whose picture survives a 16-bit WAV file, for hide and reveal

metric: {name: wav/ssim, goal: maximize}
columns: [quantum, wav/ssim, wav/psnr, val/snr, val/chroma]

parameters:
  transform: mdct
  embedding: lattice
  channel: waveform
  width: 16
  epochs: 6
  epoch_steps: 1000
  validation_size: 100
