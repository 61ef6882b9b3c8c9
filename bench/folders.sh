#!/bin/bash
# Times trivial trials in a small project, and in a repository of 15,000 files beside a million data files.
# Usage: bench/folders.sh PATH/TO/ablate FOLDER
set -euo pipefail
ablate=$(realpath "$1")
mkdir -p "$2"/{small,large}
cd "$2"
if [ ! -d large/.git ]; then
	python3 - <<'END'
import os
for i in range(15_000):
    os.makedirs(f"large/src/p{i // 150}/m{i // 10}", exist_ok=True)
    with open(f"large/src/p{i // 150}/m{i // 10}/f{i}.py", "w") as file:
        file.write(f"VALUE = {i}\n" * 400)
for i in range(1_000_000):
    if i % 1000 == 0:
        os.makedirs(f"large/data/{i // 1000}")
    open(f"large/data/{i // 1000}/{i}.jpg", "w").close()
END
	git -C large init -q
	git -C large add src
fi
for project in small large; do
	for trials in 1 201; do
		printf 'command: ["true"]\nparameters: {x: {min: 1, max: %d}}\n' $trials >$project/sweep.yaml
		rm -rf home
		began=$(date +%s%N)
		"$ablate" run $project/sweep.yaml --home home --slots 1 >/dev/null 2>&1
		took[trials]=$((($(date +%s%N) - began) / 1000))
	done
	echo "$project: $((took[1] / 1000)) ms for a sweep of one trial, and $(((took[201] - took[1]) / 200)) µs for each further trial"
done
