#!/bin/sh
# Gradient descent on (x - 3)^2, with reports and checkpoints. Arguments: rate=R steps=N.
set -eu

export LC_ALL=C # or some awks print 0,5

for argument; do
	case $argument in
	rate=*) rate=${argument#*=} ;;
	steps=*) steps=${argument#*=} ;;
	esac
done

state=$ABLATE_CHECKPOINT_DIR/state
step=0 x=0
if [ -f "$state" ]; then
	read -r step x <"$state"
fi

while [ "$step" -lt "$steps" ]; do
	step=$((step + 1))
	x=$(awk -v x="$x" -v rate="$rate" 'BEGIN { printf "%.17g", x - rate * 2 * (x - 3) }')
	loss=$(awk -v x="$x" 'BEGIN { printf "%.17g", (x - 3) ^ 2 }')
	echo "ablate: {\"step\": $step, \"loss\": $loss}"
	if [ $((step % 5)) -eq 0 ]; then
		echo "$step $x" >"$state"
		echo 'ablate: {"checkpoint": true}'
		read -r _ # the folder has been copied
	fi
done
