"""Scores a model of the sweep `air` through hide, channel.py and reveal. Needs numpy, scipy, soundfile, Pillow and lame.

python score.py MODEL PHOTOS COVERS ROOMS [--pairs 80] [--snr 20] [--talker SPEECH.wav] [CONDITION ...]

A condition is room, mp3, cut:SECONDS (lost from the end), talker:DB (below the sound) or move:MILLIMETRES (in 10 s).
A picture that is not found counts as plain grey.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import channel
import numpy as np
import soundfile
from PIL import Image
from scipy import ndimage, signal

ABLATE = os.environ.get("ABLATE", "ablate")
RATE = channel.RATE


def ssim(a: np.ndarray, b: np.ndarray) -> float:
    """As in the trainer: an 11×11 Gaussian, zero-padded, on RGB."""

    def blur(x: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter(x, 1.5, mode="constant", radius=5, axes=(0, 1))

    ma, mb = blur(a), blur(b)
    means = (2 * ma * mb + 1e-4) / (ma**2 + mb**2 + 1e-4)
    return float(np.mean(means * (2 * (blur(a * b) - ma * mb) + 9e-4) / (blur(a * a + b * b) - ma**2 - mb**2 + 9e-4)))


def square(path: Path) -> Image.Image:
    photo = Image.open(path).convert("RGB")
    side = min(photo.size)
    left, top = (photo.width - side) // 2, (photo.height - side) // 2
    return photo.crop((left, top, left + side, top + side)).resize((256, 256), Image.Resampling.LANCZOS)


def moving(sent: np.ndarray, room: np.ndarray, millimetres: float) -> np.ndarray:
    """What a microphone hears as it moves steadily. The direct sound comes from ahead, and each 5 ms of echoes from one of 8 directions."""
    cosines = np.linspace(1, -1, 8)
    direction = np.random.default_rng(0).integers(8, size=len(room))[np.arange(len(room)) // 220]
    direction[: np.abs(room).argmax() + 220] = 0
    heard = np.zeros(len(sent) + len(room) - 1)
    at = np.arange(len(heard))
    for i, cosine in enumerate(cosines):
        part = signal.resample_poly(signal.fftconvolve(sent, room * (direction == i)), 4, 1)
        heard += ndimage.map_coordinates(part, [4 * at * (1 + cosine * millimetres / 1e4 / 343)], order=3)
    return heard


def recording(condition: str, folder: Path, room: np.ndarray, seed: int, talker: str) -> Path:
    kind, _, amount = condition.partition(":")
    if kind == "mp3":
        subprocess.run(["lame", "--quiet", "-b", "128", folder / "sent.wav", folder / "heard.mp3"], check=True)
        return folder / "heard.mp3"
    sent = channel.mono(str(folder / "sent.wav"))
    if kind == "move":  # the room comes first here, so the loudspeaker's distortion is of the echoes too
        sent, room = moving(sent, room, float(amount)), np.ones(1)
    heard = channel.record(sent, room, seed)
    start = int(np.random.default_rng(seed).integers(3 * RATE)) * channel.RECORDED_RATE // RATE  # the channel's first draw
    end = start + 10 * channel.RECORDED_RATE
    if kind == "cut":
        heard = heard[: end - round(float(amount) * channel.RECORDED_RATE)]
    if kind == "talker":
        speech, rate = soundfile.read(talker)
        speech = signal.fftconvolve(signal.resample_poly(speech, RATE, rate), room)
        speech = np.resize(signal.resample_poly(speech, channel.RECORDED_RATE, RATE), len(heard))
        heard = heard + speech * channel.rms(heard[start:end]) / channel.rms(speech) * 10 ** (-float(amount) / 20)
        heard /= max(1, np.abs(heard).max())
    soundfile.write(folder / "heard.wav", heard, channel.RECORDED_RATE, "PCM_16")
    return folder / "heard.wav"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "photos", "covers", "rooms"):
        parser.add_argument(name)
    parser.add_argument("conditions", nargs="*", default=["room", "mp3"])
    parser.add_argument("--pairs", type=int, default=80)
    parser.add_argument("--snr", default="20")
    parser.add_argument("--talker")
    args = parser.parse_intermixed_args()
    photos, covers, rooms = (sorted(Path(folder).iterdir()) for folder in (args.photos, args.covers, args.rooms))
    snrs, scores = [], {condition: [] for condition in args.conditions}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for i in range(args.pairs):
            # Each time that covers and rooms come round together, the rooms move on by one.
            cover, room = covers[i % len(covers)], rooms[(i + i // np.lcm(len(covers), len(rooms))) % len(rooms)]
            secret = square(photos[i % len(photos)])
            secret.save(folder / "secret.png")
            hide = [ABLATE, "hide", args.model, folder / "secret.png", cover, "-o", folder / "sent.wav", "--set", f"sound_snr={args.snr}"]
            snrs.append(json.loads(subprocess.check_output([*hide, "--min-ssim", "0", "--format", "json"]))["wav/snr"])
            for condition, rows in scores.items():
                heard = recording(condition, folder, channel.mono(str(room)), i, args.talker)
                reveal = subprocess.run([ABLATE, "reveal", args.model, heard, "-o", folder / "revealed.png"], capture_output=True, text=True)
                found = reveal.returncode == 0
                assert found or "no picture" in reveal.stderr, reveal.stderr
                a = np.asarray(secret) / 255
                b = np.asarray(Image.open(folder / "revealed.png").convert("RGB")) / 255 if found else np.full_like(a, 0.5)
                rows.append((ssim(a, b), -10 * np.log10(np.mean((a - b) ** 2)), found))
                print(f"{i} {cover.stem} {room.stem} {condition}: SNR {snrs[-1]:.1f}, {rows[-1][0]:.3f} / {rows[-1][1]:.1f}", flush=True)
    print(f"Means over {args.pairs} pairs. SNR {np.mean(snrs):.2f}")
    for condition, rows in scores.items():
        mean_ssim, mean_psnr, found = np.mean(rows, axis=0)
        print(f"{condition}: SSIM {mean_ssim:.3f}, PSNR {mean_psnr:.2f}, found {found:.0%}")


if __name__ == "__main__":
    main()
