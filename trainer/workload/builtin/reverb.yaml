description: The four models of the reverb study, each through the spectrogram and through the sound, at two learning rates

published:
  source: P. Bernat i Rodríguez, Using Curriculum Learning to transmit images over the air (2022)
  data: 230+40 recorded rooms
  notes:
    - The study describes mixing sounds (channel waveform), but its dry scores match models that never pass through sound (channel spectrogram). Each published row stands beside both.
    - The study's lr is 0.01, at which our models learn nothing. Each row also runs at 0.001.
    - The study gives no widths for its larger network (about 3.6 M parameters); ours has width 128 (3.84 M).

columns: [lr, channel, curriculum, width, reverb/snr, reverb/ssim, reverb/psnr, val/snr, val/ssim, val/psnr]

metric: {name: reverb/ssim, goal: maximize}

parameters:
  channel: [spectrogram, waveform]
  embedding: stretch
  beta: 0.9
  lr: [0.001, 0.01]
  epochs: 14

rows:
  - {label: standard, curriculum: none,
     published: {reverb/snr: 34.2, reverb/ssim: 0.58, reverb/psnr: 14.1, val/snr: 34.7, val/ssim: 0.86, val/psnr: 25.3}}
  - {label: reverb, curriculum: constant,
     published: {reverb/snr: 33.7, reverb/ssim: 0.67, reverb/psnr: 22.0, val/snr: 33.9, val/ssim: 0.69, val/psnr: 22.7}}
  - {label: reverb+curriculum, curriculum: steps,
     published: {reverb/snr: 32.1, reverb/ssim: 0.75, reverb/psnr: 22.8, val/snr: 32.5, val/ssim: 0.77, val/psnr: 23.9}}
  - {label: larger+reverb+curriculum, curriculum: steps, width: 128,
     published: {reverb/snr: 34.1, reverb/ssim: 0.64, reverb/psnr: 20.4, val/snr: 33.5, val/ssim: 0.69, val/psnr: 21.2}}
