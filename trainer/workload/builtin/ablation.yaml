description: The 33 models of PixInWav2's ablation

published:
  source: Towards Robust Image-in-Audio Deep Steganography (PixInWav2), table 1
  data: ImageNet and FSDnoisy18k
  notes:
    - The paper judged colour by eye; val/chroma stands in for it (0 is grey, 1 is true colour).
    - The paper takes SNR from the magnitude planes, so its SNR is not comparable in rows 1-5 (stdct), 10 (phase), 11 and 19 (both).
    - val/ reads the picture from the spectrogram, as the paper does; wav/ reads it from a 16-bit sound file.

columns: [transform, carrier, waveform_loss, lambda, embedding, beta, luma, container,
          val/ssim, val/psnr, val/chroma, val/snr, val/waveform_loss, wav/ssim, wav/psnr]

parameters:
  epochs: 8
  epoch_steps: 10000
  dtw_frame: 0 # the whole clip as one frame, which is what the paper's DTW rows computed

rows:
  - {label: 1, transform: stdct, carrier: magnitude, waveform_loss: softdtw, lambda: 0.0001, embedding: stretch, beta: 0.05, luma: false, container: small,
     published: {val/ssim: 0.84, val/psnr: 23.80, val/chroma: full, val/snr: -3.08, val/waveform_loss: 10.53}}
  - {label: 2, transform: stdct, carrier: magnitude, waveform_loss: softdtw, lambda: 0.0001, embedding: stretch, beta: 0.01, luma: false, container: small,
     published: {val/ssim: 0.76, val/psnr: 20.45, val/chroma: partial, val/snr: 8.72, val/waveform_loss: 1.05}}
  - {label: 3, transform: stdct, carrier: magnitude, waveform_loss: softdtw, lambda: 0.0001, embedding: stretch, beta: 0.5, luma: false, container: small,
     published: {val/ssim: 0.86, val/psnr: 25.29, val/chroma: full, val/snr: -14.90, val/waveform_loss: 89.11}}
  - {label: 4, transform: stdct, carrier: magnitude, waveform_loss: softdtw, lambda: 1, embedding: stretch, beta: 0.05, luma: false, container: small,
     published: {val/ssim: 0.39, val/psnr: 11.17, val/chroma: grey, val/snr: 45.98, val/waveform_loss: 1.1e-4}}
  - {label: 5, transform: stdct, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: stretch, beta: 0.05, luma: false, container: small,
     published: {val/ssim: 0.37, val/psnr: 10.84, val/chroma: none, val/snr: 34.65, val/waveform_loss: 2e-5}}
  - {label: 6, transform: stft, carrier: magnitude, waveform_loss: softdtw, lambda: 0.0001, embedding: stretch, beta: 0.75, luma: false, container: small,
     published: {val/ssim: 0.73, val/psnr: 20.06, val/chroma: grey, val/snr: 41.17, val/waveform_loss: 4.8e-3}}
  - {label: 7, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: stretch, beta: 0.85, luma: false, container: small,
     published: {val/ssim: 0.73, val/psnr: 20.09, val/chroma: grey, val/snr: 43.27, val/waveform_loss: 1.3e-4}}
  - {label: 8, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 0.5, embedding: stretch, beta: 0.75, luma: false, container: small,
     published: {val/ssim: 0.69, val/psnr: 20.58, val/chroma: grey, val/snr: 44.72, val/waveform_loss: 1.2e-4}}
  - {label: 9, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: stretch, beta: 0.75, luma: false, container: small,
     published: {val/ssim: 0.64, val/psnr: 20.95, val/chroma: partial, val/snr: 44.66, val/waveform_loss: 1.2e-4}}
  - {label: 10, transform: stft, carrier: phase, waveform_loss: l1, lambda: 1, embedding: stretch, beta: 0.75, luma: false, container: small,
     published: {val/ssim: 0.52, val/psnr: 14.89, val/chroma: grey, val/snr: 21.84, val/waveform_loss: 2.1e-3}}
  - {label: 11, transform: stft, carrier: both, waveform_loss: l1, lambda: 1, embedding: stretch, beta: 0.75, luma: false, container: small,
     published: {val/ssim: 0.87, val/psnr: 26.27, val/chroma: partial, val/snr: 22.19, val/waveform_loss: 7.2e-4}}
  - {label: 12, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: replicate, beta: 0.75, luma: false, container: small,
     published: {val/ssim: 0.71, val/psnr: 22.84, val/chroma: full, val/snr: 42.76, val/waveform_loss: 1.6e-4}}
  - {label: 13, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: w-replicate, beta: 0.75, luma: false, container: small,
     published: {val/ssim: 0.64, val/psnr: 20.00, val/chroma: full, val/snr: 38.25, val/waveform_loss: 2.6e-4}}
  - {label: 14, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: ws-replicate, beta: 0.75, luma: false, container: small,
     published: {val/ssim: 0.81, val/psnr: 25.33, val/chroma: full, val/snr: 40.60, val/waveform_loss: 1.9e-4}}
  - {label: 15, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: multichannel, beta: 0.75, luma: false, container: small,
     published: {val/ssim: 0.87, val/psnr: 24.08, val/chroma: partial, val/snr: 15.83, val/waveform_loss: 3.3e-3}}
  - {label: 16, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: stretch, beta: 0.75, luma: false, container: large,
     published: {val/ssim: 0.70, val/psnr: 19.92, val/chroma: grey, val/snr: 51.43, val/waveform_loss: 5.6e-5}}
  - {label: 17, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: stretch, beta: 0.75, luma: true, container: large,
     published: {val/ssim: 0.71, val/psnr: 19.99, val/chroma: grey, val/snr: 50.94, val/waveform_loss: 6.2e-5}}
  - {label: 18, transform: stft, carrier: magnitude, waveform_loss: softdtw, lambda: 0.0001, embedding: stretch, beta: 0.75, luma: true, container: large,
     published: {val/ssim: 0.79, val/psnr: 20.63, val/chroma: grey, val/snr: 52.84, val/waveform_loss: 3.7e-4}}
  - {label: 19, transform: stft, carrier: both, waveform_loss: l1, lambda: 1, embedding: stretch, beta: 0.75, luma: true, container: large,
     published: {val/ssim: 0.91, val/psnr: 28.35, val/chroma: full, val/snr: 8.14, val/waveform_loss: 1.3e-3}}
  - {label: 20, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: replicate, beta: 0.75, luma: false, container: large,
     published: {val/ssim: 0.68, val/psnr: 22.30, val/chroma: partial, val/snr: 53.14, val/waveform_loss: 4.6e-5}}
  - {label: 21, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: replicate, beta: 0.75, luma: true, container: large,
     published: {val/ssim: 0.73, val/psnr: 20.27, val/chroma: grey, val/snr: 49.49, val/waveform_loss: 6.9e-5}}
  - {label: 22, transform: stft, carrier: magnitude, waveform_loss: softdtw, lambda: 0.0001, embedding: replicate, beta: 0.75, luma: true, container: large,
     published: {val/ssim: 0.64, val/psnr: 19.67, val/chroma: grey, val/snr: 51.94, val/waveform_loss: 4.3e-4}}
  - {label: 23, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: w-replicate, beta: 0.75, luma: false, container: large,
     published: {val/ssim: 0.83, val/psnr: 26.09, val/chroma: full, val/snr: 55.22, val/waveform_loss: 4.1e-5}}
  - {label: 24, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: w-replicate, beta: 0.75, luma: true, container: large,
     published: {val/ssim: 0.88, val/psnr: 23.81, val/chroma: full, val/snr: 50.46, val/waveform_loss: 6.8e-5}}
  - {label: 25, transform: stft, carrier: magnitude, waveform_loss: softdtw, lambda: 0.0001, embedding: w-replicate, beta: 0.75, luma: true, container: large,
     published: {val/ssim: 0.79, val/psnr: 21.05, val/chroma: grey, val/snr: 37.62, val/waveform_loss: 1.2e-2}}
  - {label: 26, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: w-replicate, beta: 0.5, luma: true, container: large,
     published: {val/ssim: 0.77, val/psnr: 20.65, val/chroma: grey, val/snr: 54.12, val/waveform_loss: 3.8e-5}}
  - {label: 27, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: w-replicate, beta: 0.9, luma: true, container: large,
     published: {val/ssim: 0.82, val/psnr: 25.24, val/chroma: full, val/snr: 43.31, val/waveform_loss: 1.6e-5}}
  - {label: 28, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: ws-replicate, beta: 0.75, luma: false, container: large,
     published: {val/ssim: 0.85, val/psnr: 26.15, val/chroma: full, val/snr: 31.24, val/waveform_loss: 3.9e-4}}
  - {label: 29, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: ws-replicate, beta: 0.75, luma: true, container: large,
     published: {val/ssim: 0.87, val/psnr: 26.88, val/chroma: full, val/snr: 31.61, val/waveform_loss: 3.9e-4}}
  - {label: 30, transform: stft, carrier: magnitude, waveform_loss: softdtw, lambda: 0.0001, embedding: ws-replicate, beta: 0.75, luma: true, container: large,
     published: {val/ssim: 0.84, val/psnr: 26.20, val/chroma: full, val/snr: 30.46, val/waveform_loss: 5.1e-2}}
  - {label: 31, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: ws-replicate, beta: 0.5, luma: true, container: large,
     published: {val/ssim: 0.82, val/psnr: 25.50, val/chroma: full, val/snr: 34.96, val/waveform_loss: 2.6e-4}}
  - {label: 32, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: ws-replicate, beta: 0.9, luma: true, container: large,
     published: {val/ssim: 0.86, val/psnr: 26.73, val/chroma: full, val/snr: 27.90, val/waveform_loss: 5.8e-4}}
  - {label: 33, transform: stft, carrier: magnitude, waveform_loss: l1, lambda: 1, embedding: multichannel, beta: 0.75, luma: false, container: large,
     published: {val/ssim: 0.83, val/psnr: 23.26, val/chroma: partial, val/snr: 20.02, val/waveform_loss: 2e-3}}
