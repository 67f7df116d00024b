# shellcheck shell=bash
# The parts that measure the reading of recordings.
: "${work:?}" "${TOP:?}"

# Each variant records once, in its first turn.
report_turn() {
	local data="$work/g++ by ${variant:?}"

	if [[ ! -e $data ]]; then
		hold_workload g++
		profile_held
		mv data "$data"
	fi
	if [[ $variant == ebprof ]]; then
		note_time report ebprof report "$data" >printed
	else
		note_time report "${PERF[@]}" report --no-inline --stdio -i "$data" >printed
	fi
}

bench_report() {
	take_turns report_turn ebprof 'perf -g' 'perf dwarf'
	table report 'g++: ms to print the report'
	target report 'perf dwarf' least 20 ebprof
}

diagnose_turn() {
	note_time run command time -f %M -o peak ebprof diagnose --format json -o /dev/null "$work/${variant% *}"
	note peak "$(<peak) / 1000"
}

# Fleets of copies of 30 s recordings, in which one node in ten is slow.
bench_diagnose() {
	local size i

	lab-node healthy "$work/0.data" -d 30 --probe
	lab-node work-differs "$work/1.data" -d 30 --probe
	for size in 100 1000; do
		mkdir -p "$work/$size"
		for ((i = 0; i < size; i++)); do cp "$work/$((i % 10 == 0)).data" "$work/$size/$i.data"; done
	done
	take_turns diagnose_turn '100 nodes' '1000 nodes'
	table run 'ms to diagnose'
	table peak 'MB at the peak'
}

page_turn() {
	local ms action

	HOME=$PWD node "$TOP/tests/formats/browse.js" "$variant" "speed:$work/maze.html" >timings
	while read -r ms action; do note "$action" "$ms"; done <timings
}

# The report's page, with about 30,000 distinct stacks of 100 frames.
bench_page() {
	local action

	scripts/web-tools
	ebprof record -F 9999 -o "$work/maze.data" maze 3 100 2>/dev/null
	ebprof report "$work/maze.data" -o "$work/maze.html"
	printf '\n%s distinct stacks, in a page of %s bytes (target: at most 10 MB)\n' \
		"$(ebprof report --format folded "$work/maze.data" 2>/dev/null | wc -l)" "$(stat -c %s "$work/maze.html")"
	take_turns page_turn chromium firefox-esr
	table load 'ms to load'
	for action in zoom 'zoom out' search 'next match' 'choose a function' 'drag across the timeline' invert 'another view'; do
		table "$action" "ms: $action"
		target "$action" chromium most 200
		target "$action" firefox-esr most 200
	done
}

load_turn() {
	command time -f '%U %S %M' -o used ebprof report --format "$variant" -o out "$work/deep.data"
	note cpu "($(cut -d' ' -f1,2 used | tr ' ' +)) * 1000"
	note peak "$(cut -d' ' -f3 used) / 1000"
}

# About 30,000 distinct stacks of 100 frames. A page has every view, and gprof's text only one.
bench_load() {
	ebprof record -F 9999 -o "$work/deep.data" maze 3 100 2>/dev/null
	take_turns load_turn gprof html
	table cpu 'ms of CPU time to report'
	table peak 'MB at the peak'
	target peak html most 184
}
