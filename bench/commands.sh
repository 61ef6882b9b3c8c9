#!/bin/bash
# Times every command on a small and a large home: bench/commands.sh PATH/TO/ablate [FOLDER]. Linux only.
# The homes are made by running sweeps, and are kept for the next time if FOLDER is given.
# ONLY=REGEX keeps the commands that match.
set -euo pipefail
export LC_ALL=C
ablate=$(realpath "$1")
picture=$(realpath "$(dirname "$0")/../docs/dashboard.png")
work=$(realpath -m "${2:-$(mktemp -d)}")
[ $# -gt 1 ] || trap 'rm -rf "$work"' EXIT
mkdir -p "$work"
cd "$work"

# sweep NAME REPORTS METRICS writes a sweep, with the rest of its file from stdin, whose trials report made-up curves.
sweep() {
	cat >"$1.yaml" <<-YAML
		command: [awk, -v, reports=$2, -v, metrics=$3, -f, curves.awk]
		metric: {name: val/m1, goal: maximize}
		$(cat)
	YAML
}

make_homes() {
	cat >curves.awk <<-'AWK'
		BEGIN {
			for (i = 1; i <= 7; i++) seed = 16 * seed + index("0123456789abcdef", substr(ENVIRON["ABLATE_TRIAL"], i, 1))
			srand(seed)
			print "starting with " ENVIRON["ABLATE_PARAMS"]
			for (m = 1; m <= metrics; m++) level[m] = rand()
			for (step = 1; step <= reports; step++) {
				printf "ablate: {\"step\": %d", 100 * step
				for (m = 1; m <= metrics; m++) printf ", \"val/m%d\": %.17g", m, level[m] * step / (step + 5) + rand() / 100
				print "}"
			}
		}
	AWK
	sweep large 50 20 <<<'method: grid
parameters: {net: [a, b, c, d, e, f, g, h, i], depth: {min: 1, max: 10}, width: {min: 1, max: 10}, heads: {min: 1, max: 10}}'
	sweep search 25 20 <<<'method: random
run_cap: 1000
parameters: {lr: {min: 0.0001, max: 0.1}, decay: {min: 0.0, max: 1.0}}'
	sweep long 62500 2 <<<'parameters: {depth: [1, 2]}
seeds: [1, 2]'
	# Two seconds of noise, as a 16-bit mono WAV file.
	printf 'RIFF\x34\xb1\2\0WAVEfmt \x10\0\0\0\1\0\1\0\x44\xac\0\0\x88\x58\1\0\2\0\x10\0data\x10\xb1\2\0' >cover.wav
	head -c 176400 /dev/urandom >>cover.wav
	"$ablate" run quickstart --set epochs=1 --set epoch_steps=50 --home small
	"$ablate" robustness quickstart --home small
	[ -d large ] || cp -a small large
	for name in search long large; do "$ablate" run $name.yaml --home large; done
	touch made
}
[ -e made ] || make_homes >making.log 2>&1 || { tail making.log >&2; exit 1; }

milliseconds() { echo $(((${EPOCHREALTIME/./} - ${1/./}) / 1000)); }

# once HOME COMMAND... prints the time that a command takes.
once() {
	local home=$1 began
	shift
	case $1 in
	dashboard | serve) # until it prints its address
		began=$EPOCHREALTIME
		exec 3< <(exec "$ablate" "$@" --home "$home" 2>&1)
		grep -qm1 http:// <&3
		milliseconds "$began"
		kill $! && { wait $! || true; }
		return
		;;
	files) rm -rf fetched ;;
	rm)
		rm -rf copy && cp -a "$home" copy && sync
		home=copy
		;;
	esac
	began=$EPOCHREALTIME
	"$ablate" "$@" --home "$home" </dev/null >/dev/null 2>errors || { cat errors >&2; return 1; }
	milliseconds "$began"
	[ "$home" != copy ] || rm -r copy
}

# median HOME SWEEP LINE is that of five runs, or one run's time if that is over two seconds.
median() {
	local line=${3//SWEEP/$2} times
	read -ra line <<<"${line//TRIAL/$trial}"
	times=$(once "$1" "${line[@]}") || exit
	[ "$times" -gt 2000 ] || times=$(echo "$times" && for _ in 1 2 3 4; do once "$1" "${line[@]}"; done)
	sort -n <<<"$times" | awk '{ time[NR] = $1 } END { print time[int((NR + 1) / 2)] }'
}

trial=$("$ablate" trials quickstart --home small --format csv | sed -n '2s/,.*//p')
"$ablate" hide "$trial" "$picture" cover.wav -o stego.wav --min-ssim 0 --home small >/dev/null
cp "$picture" picture.png
echo '| command, in ms | small home | large home | its large sweep |'
echo '|---|--:|--:|--:|'
grep -E "${ONLY:-.}" <<-'COMMANDS' |
	--version
	status
	logs TRIAL
	plan SWEEP
	run SWEEP
	table SWEEP
	table SWEEP --at best
	table SWEEP --format json
	table SWEEP --format latex
	table SWEEP quickstart
	table large --cols net --baseline depth=1,width=1,heads=1 --columns val/m1,val/m2
	trials SWEEP
	trials SWEEP --format json
	effects SWEEP
	effects search
	best SWEEP
	files TRIAL
	files TRIAL -o fetched
	try search.yaml
	invite --address host:7233
	metrics SWEEP --format csv
	metrics SWEEP --format json
	metrics SWEEP
	plot SWEEP
	plot SWEEP --kind effects -o effects.pdf
	report SWEEP
	dashboard --listen 0
	serve --listen 0
	pause SWEEP
	resume SWEEP
	cancel SWEEP
	retry SWEEP
	rm SWEEP
	cost
	export TRIAL -o model.safetensors
	hide TRIAL picture.png cover.wav -o out.wav --min-ssim 0
	reveal TRIAL stego.wav -o out.png
	eval TRIAL
	robustness quickstart
COMMANDS
	while read -r line; do
		small=$([[ $line =~ ^[a-z]+\ (large|search)(\ |$) ]] || median small quickstart "$line")
		large=$(median large quickstart "$line")
		whole=$([[ $line != *SWEEP* ]] || median large large "$line")
		echo "| \`$line\` | $small | $large | $whole |"
	done
