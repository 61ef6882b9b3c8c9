description: Seven schedules for bringing in reverberation, on the reverb study's model

metric: {name: reverb/ssim, goal: maximize}
sort: reverb/ssim
columns: [curriculum, reverb/ssim, reverb/psnr, reverb/snr, val/ssim, val/psnr, val/snr]

# Schedules count in epochs, so for a shorter run lower epoch_steps and leave epochs as it is.
parameters:
  curriculum: [none, constant, steps, linear, cosine, piecewise, adaptive]
  wet_points: [[1, 0], [3, 0.5], [7, 0.5], [10, 1]] # for piecewise: half wet early, a rest, then fully wet
  embedding: stretch
  beta: 0.9
  lr: 0.001 # at the study's 0.01 nothing learns
  epochs: 14

seeds: [1, 2, 3]
