n=$(cat "$ABLATE_CHECKPOINT_DIR/n" 2>/dev/null)
while [ "$n" != 3 ]; do
	[ "$1 $n" != "x=2 2" ] || [ -e go-on ] || exec sleep 600
	n=$((n + 1))
	echo $n >"$ABLATE_CHECKPOINT_DIR/n"
	echo "ablate: {\"step\": $n, \"loss\": 0.25, \"checkpoint\": true}"
	read ok
done
