"""Time training on files beside `ablate bench`: data.py ABLATE IMAGES AUDIO [--large FOLDER].

With --large it first fills FOLDER with 10,000 photos and 20 GB of sound, made from the given
files (it needs `flac`), and measures on those.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
import wave
from pathlib import Path

STEPS = {64: 2000, 256: 150}
ROUNDS = 3


def fill(folder: Path, images: Path, audio: Path) -> None:
    """Trailing bytes make each copy another file. Half of the sounds are FLAC, and half are WAV."""
    (folder / "images").mkdir(parents=True)
    (folder / "audio").mkdir()
    photos = [path.read_bytes() for path in sorted(images.glob("*.jpg"))]
    for n in range(10_000):
        (folder / f"images/{n}.jpg").write_bytes(photos[n % len(photos)] + str(n).encode())

    clips = b"".join(wave.open(str(path)).readframes(-1) for path in sorted(audio.glob("*.wav")))
    with wave.open(str(folder / "long.wav"), "wb") as long:
        long.setparams((1, 2, 44100, 0, "NONE", ""))
        long.writeframes(clips * (86_000_000 // len(clips) + 1))
    subprocess.run(["flac", "-s", "--until=5:00", folder / "long.wav"], check=True)
    for kind in ("wav", "flac"):
        content = (folder / f"long.{kind}").read_bytes()
        for n in range(200):
            (folder / f"audio/{n}.{kind}").write_bytes(content + f"TAG{n}".encode())


def timed(command: list[str]) -> tuple[float, int]:
    """Seconds, and the peak memory of the largest process in MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def measure(ablate: str, images: Path, audio: Path, home: str, sizes: list[int]) -> None:
    def command(verb: str, **values: object) -> list[str]:
        values |= {"data.images": images, "data.audio": audio}
        return [ablate, verb, str(sweep), "--home", home, *(f"--set={k}={v}" for k, v in values.items())]

    sweep = Path(home, "files.yaml")
    sweep.write_text("parameters: {epochs: 1, validate_every: 1e9, validation_size: 1}\n")
    for which in ("first", "second"):
        print("%s plan: %.2f s, %d MiB" % (which, *timed(command("plan"))), flush=True)

    for size in sizes:
        for seed in range(1, ROUNDS + 1):
            # A trial of one step takes all of the time that is not training.
            rest, _ = timed(command("run", name=f"a{size}-{seed}", image_size=size, seed=seed, epoch_steps=1))
            total, memory = timed(command("run", name=f"b{size}-{seed}", image_size=size, seed=seed, epoch_steps=1 + STEPS[size]))
            bench = [ablate, "bench", f"--set=image_size={size}", "--format=json"]
            alone = statistics.mean(json.loads(subprocess.check_output(bench))["step_ms"] for _ in range(2))
            step = 1000 * (total - rest) / STEPS[size]
            print(f"size {size}, trial {seed}: {step:.2f} ms a step, bench {alone:.2f} ms, {step / alone - 1:+.1%}; {memory} MiB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ablate")
    parser.add_argument("images", type=Path)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--large", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=list(STEPS))
    args = parser.parse_args()
    if args.large:
        if not args.large.exists():
            fill(args.large, args.images, args.audio)
        args.images, args.audio = args.large / "images", args.large / "audio"
    with tempfile.TemporaryDirectory() as home:
        measure(args.ablate, args.images.resolve(), args.audio.resolve(), home, args.sizes)


if __name__ == "__main__":
    main()
