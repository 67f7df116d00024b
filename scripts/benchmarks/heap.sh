# shellcheck shell=bash
# record --heap, beside heaptrack, which must start the program, and BCC's memleak.

HEAP_PROFILERS=('ebprof --heap' heaptrack memleak)

# Under heaptrack, the commands that a turn holds or starts begin with these words.
choose_launcher() {
	launcher=()
	[[ ${variant:?} != heaptrack ]] || launcher=(heaptrack -o heap)
}

# Prints the bytes of the top row if that is the leak's, and then those of all rows.
leak_found() {
	case $variant in
	ebprof*)
		ebprof report --view leaks --format folded data |
			awk '{ all += $NF } /;leak [0-9]+$/ { leak += $NF } END { print leak + 0, all + 0 }'
		;;
	heaptrack)
		heaptrack_print heap.* --flamegraph-cost-type leaked -F stacks >/dev/null
		awk '{ all += $NF } /;leak[ ;]/ { leak += $NF } END { print leak + 0, all + 0 }' stacks
		;;
	memleak)
		awk '/Top [0-9]+ stacks/ { leak = all = 0 } /bytes in/ { all += bytes = $1 } /\tleak\+/ { leak += bytes }
			END { print leak + 0, all + 0 }' output
		;;
	esac
}

leak_turn() {
	local found all

	choose_launcher
	if [[ $variant == heaptrack ]]; then
		"${launcher[@]}" leaky "$seconds" "$rate" "$churn" "$block" 1000 >printed
	else
		leaky 600 "$rate" "$churn" "$block" 1000 &
		target=$!
		attach "$target"
		sleep "$seconds"
		detach
	fi
	read -r found all < <(leak_found)
	note share "100 * $found / ($all + 1)"
	note size "$found / ($rate * $seconds)"
}

# Usage: leak_case SECONDS LEAKED_PER_S CHURNED_PER_S BLOCK_BYTES
leak_case() {
	local seconds=$1 rate=$2 churn=$3 block=$4

	take_turns leak_turn "${HEAP_PROFILERS[@]}"
	table share "% of the leaks that is the real one: $rate B/s under $churn B/s, in blocks of $block B, for $seconds s"
	target share 'ebprof --heap' least 90
	table size 'its size, as a share of what it leaks in that time when left alone'
	target size 'ebprof --heap' least 0.7
	target size 'ebprof --heap' most 1.3
}

bench_leaks() {
	local block

	for block in 64 1024 16384; do
		leak_case 2 50e6 800e6 "$block"
	done
	rounds=1 leak_case 60 100e3 1600e3 1024
	rounds=1 leak_case 60 100e3 800e6 1024
}

allocating_turn() {
	choose_launcher
	hold leaky 5 0 -1 64 16
	profile_held
	note pair "5e9 * 64 / $(awk '/^0 [0-9]+$/ { print $2 }' printed)"
}

heap_workload_turn() {
	choose_launcher
	hold_workload "$workload" 3
	attach "$target"
	note_time run run_held
	detach
}

heap_redis_turn() {
	choose_launcher
	start_redis
	attach "$target"
	load_redis 10000 >/dev/null
	note request "1e6 / $(load_redis 150000)"
	detach
	redis-cli -h 127.0.0.1 -p "${port:?}" shutdown nosave
}

# The target leaks in small blocks for a minute, to 3 GB.
heap_memory_turn() {
	leaky 600 50e6 0 64 1 &
	attach $!
	sleep 20
	note early "$(memory_kib) / 1024"
	sleep 40
	note late "$(memory_kib) / 1024"
	detach
}

bench_heap() {
	local workload compared=('no profiler' 'ebprof -F 99' 'ebprof -F 99 --heap' heaptrack memleak)

	take_turns allocating_turn "${compared[@]}"
	table pair 'ns for a malloc and a free, in a program that does nothing else'
	target pair 'ebprof -F 99 --heap' most 1.15 'no profiler'
	for workload in sqlite3 python3; do
		take_turns heap_workload_turn "${compared[@]}"
		table run "$workload: ms to run"
		target run 'ebprof -F 99 --heap' most 1.05 'no profiler'
	done
	take_turns heap_redis_turn "${compared[@]}"
	table request 'redis: us for a request'
	target request 'ebprof -F 99 --heap' most 1.05 'no profiler'
	rounds=1 take_turns heap_memory_turn 'ebprof -F 99 --heap'
	table early "MiB of the recorder's memory, when the target has leaked 1 GB"
	table late 'and 3 GB'
}
