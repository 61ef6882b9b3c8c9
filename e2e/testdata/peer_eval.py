"""Score exported weights in PyTorch: peer_eval.py MODEL PICTURE COVER ROOM WET; prints JSON.

The picture, the cover and the room are files of float32 values.
"""

import json
import sys

import numpy as np
import torch
from pixinwav import Config, PixInWav, psnr, snr, ssim
from safetensors import safe_open
from safetensors.torch import load_file


def chrominance(rgb: torch.Tensor) -> torch.Tensor:
    to_cb_cr = rgb.new_tensor([[-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
    return torch.einsum("kc,bchw->bkhw", to_cb_cr, rgb)


def main(path: str, picture: str, cover: str, room: str, wet: str) -> None:
    with safe_open(path, "pt") as file:
        config = Config.of(json.loads(file.metadata()["params"]))
    model = PixInWav(config)
    model.load_state_dict(load_file(path))
    image, wave, response = (torch.from_numpy(np.fromfile(f, "<f4"))[None] for f in (picture, cover, room))
    image, wave = image.view(1, 3, config.image_size, -1), wave[:, : config.samples]

    metrics = {}
    for prefix, share in (("reverb/", float(wet)), ("val/", 0.0)):
        out = model(image, wave, response, share)
        error = chrominance(out["revealed"] - image).square().sum()
        metrics |= {
            prefix + "loss": out["loss"],
            prefix + "waveform_loss": out["waveform_loss"],
            prefix + "ssim": ssim(image, out["revealed"]),
            prefix + "psnr": psnr(image, out["revealed"]),
            prefix + "snr": snr(wave, out["sent"]),
            prefix + "chroma": 1 - error / chrominance(image).square().sum(),
        }
    rounded = (out["sent"] * 32768).round().clamp(-32768, 32767) / 32768
    revealed = model.decode(model.transform(wave).analyse(rounded))
    metrics |= {"wav/ssim": ssim(image, revealed), "wav/psnr": psnr(image, revealed)}
    print(json.dumps({name: value.item() for name, value in metrics.items()}))


if __name__ == "__main__":
    with torch.no_grad():
        main(*sys.argv[1:])
