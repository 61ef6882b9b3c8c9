"""Time a training step beside PyTorch's, and print a Markdown table: steps.py [ABLATE] [--only TEXT].

Run it with a Python that has torch. Without ABLATE, the binary is built first. The two sides take
turns for some rounds, and each one's best median counts, since a busy moment only ever slows a run.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

BENCH = Path(__file__).resolve().parent
EMBEDDINGS = ("stretch", "replicate", "w-replicate", "ws-replicate", "multichannel")
AVX2 = {
    "ABLATE_KERNELS": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


@dataclass
class Work:
    name: str
    params: dict[str, object] = field(default_factory=dict)
    group: str = ""  # works that share a geometric mean
    peer: dict[str, object] = field(default_factory=dict)  # arguments for the peer alone
    environment: dict[str, str] = field(default_factory=dict)


def table() -> list[Work]:
    works = [
        Work("default"),
        Work("default, both held to AVX2", environment=AVX2),
        Work("default, the peer in bf16", peer={"bf16": "true"}),
    ]
    for size in (256, 64):
        variants: list[dict[str, object]] = [
            {"embedding": e, "container": c} for e in EMBEDDINGS for c in ("small", "large")
        ]
        for params in [*variants, {"width": 128}]:
            name = "width 128" if "width" in params else ", ".join(map(str, params.values()))
            works.append(Work(f"{size}: {name}", {**params, "image_size": size}, group=f"size {size}"))
    others = {"transform": ["stdct"], "carrier": ["phase", "both"], "channel": ["waveform"]}
    works += [Work(f"{key} {value}", {key: value}) for key, values in others.items() for value in values]
    return [
        *works,
        Work("curriculum constant", {"curriculum": "constant"}, peer={"wet": 0.5}),
        Work("softdtw (the peer's has no band)", {"waveform_loss": "softdtw"}),
    ]


def measure(command: list[str], work: Work) -> dict[str, float]:
    output = subprocess.run(command, env=os.environ | work.environment, check=True, stdout=subprocess.PIPE)
    return json.loads(output.stdout)


def compare(ablate: str, work: Work, rounds: int) -> list[dict[str, float]]:
    steps = 30 if work.params.get("image_size") == 64 else 3
    ours = [ablate, "bench", "--device=cpu", "--format=json", "--time=1s"]
    ours += [f"--set={k}={v}" for k, v in work.params.items()]
    theirs = [sys.executable, "-B", str(BENCH / "peer/bench.py"), f"steps={steps}"]
    theirs += [f"{k}={v}" for k, v in (work.params | work.peer).items()]
    turns = [(measure(ours, work), measure(theirs, work)) for _ in range(rounds)]
    return [min(side, key=lambda result: result["step_ms"]) for side in zip(*turns)]


def report(ablate: str, works: list[Work], rounds: int) -> None:
    print("| work | ablate, ms | PyTorch, ms | ratio | ablate, MiB | PyTorch, MiB |")
    print("|---|--:|--:|--:|--:|--:|")
    groups: dict[str, list[float]] = {}
    for work in works:
        ours, theirs = compare(ablate, work, rounds)
        ratio = theirs["step_ms"] / ours["step_ms"]
        groups.setdefault(work.group, []).append(ratio)
        cells = f"{ours['step_ms']:.1f} | {theirs['step_ms']:.1f} | {ratio:.1f}"
        print(f"| {work.name} | {cells} | {ours['peak_rss_mib']} | {theirs['peak_rss_mib']} |", flush=True)
    for group, ratios in groups.items():
        if group:
            print(f"| geometric mean at {group} | | | {statistics.geometric_mean(ratios):.1f} | | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ablate", nargs="?")
    parser.add_argument("--only", default="", help="time only the works whose names hold this")
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        ablate = args.ablate or f"{scratch}/ablate"
        if not args.ablate:
            subprocess.run(["go", "build", "-o", ablate, "./cmd/ablate"], cwd=BENCH.parent, check=True)
        report(ablate, [work for work in table() if args.only in work.name], args.rounds)


if __name__ == "__main__":
    main()
