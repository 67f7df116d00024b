# shellcheck shell=bash
# The parts that measure what a profiler takes from its target, and from others.

sample_turn() {
	hold gaps 1
	profile_held
	note lost "$(<printed)"
	note_stacks
	# The round's own turn without a profiler came first.
	if [[ ${variant:?} == 'no profiler' ]]; then
		cp printed ../undisturbed
	else
		note sample "($(<printed) - $(<../undisturbed)) / $RATE_HZ"
	fi
}

bench_sample() {
	take_turns sample_turn 'no profiler' ebprof 'perf -g' 'perf dwarf' bpftrace
	table lost 'us that a thread loses in a second to interrupts other than the tick'
	table sample 'us that a sample takes from it' 'perf -g'
	target sample ebprof most 1.10 'perf -g'
	stacks_tables
}

note_size() {
	[[ ! -e data ]] || note size "$(stat -c %s data) / $(count_samples)"
	note_stacks
}

size_table() {
	table size "$1: bytes of recording a sample" ebprof
	[[ $1 != g++ ]] || target size 'perf dwarf -z' least 10 ebprof
	stacks_tables
}

workload_turn() {
	hold_workload "$workload"
	attach "${target:?}"
	note_time run run_held
	detach
	note_size
}

bench_workloads() {
	local workload

	for workload in sqlite3 python3 g++; do
		take_turns workload_turn 'no profiler' ebprof 'perf dwarf' 'perf dwarf -z'
		table run "$workload: ms to run"
		size_table "$workload"
	done
}

switches_turn() {
	hold bounce 0.5
	profile_held
	note trip "$(cut -d' ' -f2 printed)"
	note_stacks
}

bench_switches() {
	take_turns switches_turn 'no profiler' 'ebprof --cpu-only' 'ebprof -F 99' ebprof offcputime 'perf dwarf, switches'
	table trip 'us for two threads on one CPU to bounce a byte'
	target trip ebprof most 1.15 'no profiler'
	stacks_tables
}

redis_turn() {
	start_redis
	attach "$target"
	load_redis 10000 >/dev/null
	note served "$(load_redis 60000) / 1000"
	detach
	note_size
}

bench_redis() {
	take_turns redis_turn 'no profiler' 'ebprof -F 99' 'perf -g -F 99' ebprof 'perf dwarf -z'
	table served 'redis: thousands of requests a second'
	target served 'ebprof -F 99' least 0.98 'no profiler'
	size_table redis
}

bystander_turn() {
	[[ $variant != *', older hook' ]] || export EBPROF_NO_SOCKET_HOOKS=1
	hold true
	variant=${variant%,*} attach "$target"
	note call "$(ebprof probe --format json | awk '/"system_call"/ { on = 1 } on && /"time_s"/ { print $2 * 1e9; on = 0 }')"
	variant=${variant%,*} detach
}

# What counting work costs a process that is not the target: on this kernel, and by the hook of older ones.
bench_bystander() {
	take_turns bystander_turn 'no profiler' ebprof 'ebprof, older hook'
	table call "ns for another process's system call"
}

# What the newer helpers are worth.
bench_builds() {
	take_turns sample_turn 'no profiler' ebprof 'ebprof, legacy build'
	table sample 'us that a sample takes from a thread' ebprof
	take_turns switches_turn 'no profiler' ebprof 'ebprof, legacy build'
	table trip 'us for two threads on one CPU to bounce a byte' 'no profiler'
}

# Where the scheduler puts the two is most of the noise in the other figure.
pinned_redis_turn() {
	start_redis
	taskset -acp 0 "$target" >/dev/null
	attach "$target"
	note pinned "$(taskset -cp 0 "$BASHPID" >/dev/null && load_redis 60000) / 1000"
	detach
}

# What a change costs. $BASELINE is the full path of an ebprof from before it.
bench_baseline() {
	[[ ${BASELINE-} ]] || { echo 'Set BASELINE to an earlier build of ebprof to run this part.' && return; }
	take_turns switches_turn 'no profiler' 'ebprof, baseline' ebprof
	table trip 'us for two threads on one CPU to bounce a byte' 'no profiler'
	take_turns redis_turn 'no profiler' 'ebprof, baseline' ebprof
	table served 'redis: thousands of requests a second' 'no profiler'
	take_turns pinned_redis_turn 'no profiler' 'ebprof, baseline' ebprof
	table pinned 'the same, with the server and its client on one CPU' 'no profiler'
}
