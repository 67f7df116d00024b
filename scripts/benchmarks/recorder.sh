# shellcheck shell=bash
# The parts that measure what a profiler itself uses.

startup_turn() {
	local command

	choose_recorder
	note_time run "${command[@]}" -- true
}

bench_startup() {
	take_turns startup_turn 'perf -g --no-bpf-event' 'perf -g' ebprof
	table run "ms from start to end of 'record -- true'"
	target run ebprof most 1 'perf -g --no-bpf-event'
}

watch_memory() {
	while kill -0 "${profiler:?}" 2>/dev/null; do
		memory_kib
		sleep 0.01
	done
}

memory_turn() {
	if [[ ${variant:?} == *' 99' ]]; then hold shares 2; else hold_workload g++; fi
	start_profiler "${target:?}"
	watch_memory >sizes &
	await "$profiler" log is_attached
	run_held
	detach
	wait
	note peak "$(sort -n sizes | tail -n 1) / 1024"
	note_stacks
}

bench_memory() {
	take_turns memory_turn ebprof 'perf -g' 'perf dwarf' bpftrace
	table peak "g++: MiB at the profiler's peak, with rings and BPF maps" 'perf dwarf'
	target peak ebprof most 1 'perf dwarf'
	stacks_tables
	take_turns memory_turn 'ebprof -F 99'
	table peak 'the same on a small program'
	target peak 'ebprof -F 99' most 32
}

# The first seconds, in which binaries are read and most frames are new, are left out.
steady_turn() {
	local own_ns target_ns

	hold_workload python3 100
	attach "$target"
	release
	sleep 3
	own_ns=$(cpu_ns "$profiler") target_ns=$(cpu_ns "$target")
	sleep 3
	note cpu "($(cpu_ns "$profiler") - $own_ns) / 1000 / (($(cpu_ns "$target") - $target_ns) / 1e9 * $RATE_HZ)"
	detach
	note_stacks
}

bench_steady() {
	take_turns steady_turn ebprof 'perf dwarf' 'perf dwarf -z'
	table cpu "python3: us of the recorder's CPU time a sample"
	target cpu ebprof most 7
	stacks_tables
}
