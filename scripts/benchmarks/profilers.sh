# shellcheck shell=bash
# Attaches the profiler that $variant names to one process and its children, and asks what it did.
# Its files go into the current folder: `data`, `log` and `output`.
: "${work:?}" "${TOP:?}"

RATE_HZ=999
SYS_POLL=7 # perf says nothing when it has begun, but waits in this system call
# perf would keep a copy of each binary in the home folder.
PERF=(perf --buildid-dir "$work/build-ids")

# Sets `command` to the command line of a recorder, less its target.
choose_recorder() {
	local words

	read -ra words <<<"${variant:?}"
	case $variant in
	'ebprof, legacy build') command=(env EBPROF_LEGACY_BPF=1 ebprof record -F "$RATE_HZ" -o data) ;;
	'ebprof, baseline') command=("$BASELINE" record -F "$RATE_HZ" -o data) ;;
	ebprof*) command=(ebprof record -F "$RATE_HZ" -o data "${words[@]:1}") ;;
	'perf -g'*) command=("${PERF[@]}" record -F "$RATE_HZ" -o data -g "${words[@]:2}") ;;
	# It writes some gigabytes a second, so it is spared the disk.
	'perf dwarf, switches') command=("${PERF[@]}" record -e context-switches -c 1 -o /dev/null --call-graph dwarf) ;;
	'perf dwarf'*) command=("${PERF[@]}" record -F "$RATE_HZ" -o data --call-graph dwarf "${words[@]:2}") ;;
	esac
}

is_attached() {
	case $variant in
	ebprof*) grep -q 'Ctrl-C ends it' log ;;
	perf*) grep -qs perf_event "/proc/$profiler/maps" && grep -qs "^$SYS_POLL " "/proc/$profiler/syscall" ;;
	bpftrace) grep -q attached output ;;
	memleak) grep -q 'Top [0-9]* stacks' output ;;
	offcputime) grep -qs link_id "/proc/$profiler"/fdinfo/* ;;
	esac
}

# Waits until the command succeeds. If the process ends first, its log says why. Usage: await PID LOG COMMAND...
await() {
	until "${@:3}"; do
		kill -0 "$1" 2>/dev/null || { cat "$2" >&2 && return 1; }
		sleep 0.02
	done
}

# Debian keeps the kernel's headers in two folders, and BCC wants one.
bcc_headers() {
	local folders=(/usr/src/linux-headers-*)

	[[ -e $work/headers ]] || { mkdir "$work/headers" && printf '%s/.\0' "${folders[@]}" | xargs -0 cp -rsn -t "$work/headers"; }
	echo "$work/headers"
}

# Sets `profiler` to its PID.
start_profiler() {
	local command

	choose_recorder
	case $variant in
	ebprof* | perf*) command+=(-p "$1") ;;
	py-spy) command=("$TOP/.cache/py-spy/bin/py-spy" record --format raw -o data -p "$1") ;;
	offcputime) command=(offcputime -p "$1") ;;
	# It compiles its program as it starts. Uprobes need nothing from the headers of this very kernel.
	memleak) command=(env PYTHONUNBUFFERED=1 BCC_KERNEL_SOURCE="$(bcc_headers)" memleak-bpfcc -p "$1" -o 100 1) ;;
	bpftrace) command=(bpftrace -B line -e "
		profile:hz:$RATE_HZ /pid == $1 || curtask->real_parent->tgid == $1/ { @[ustack, kstack] = count(); }
		interval:ms:100 /!@attached/ { @attached = 1; printf(\"attached\\n\"); }") ;;
	esac
	touch log output
	# A script's jobs are born deaf to SIGINT.
	env --default-signal=INT "${command[@]}" >output 2>log &
	profiler=$!
}

attach() {
	[[ $variant != 'no profiler' && $variant != heaptrack ]] || return 0
	start_profiler "$1"
	await "$profiler" log is_attached
}

detach() {
	[[ $variant != 'no profiler' && $variant != heaptrack ]] || return 0
	kill -INT "$profiler" 2>/dev/null || true
	# perf ends by raising the signal again.
	wait "$profiler" || (($? == 130)) || { cat log >&2 && return 1; }
}

count_samples() {
	case $variant in
	ebprof*) sed -n 's/^ebprof: \([0-9]*\) samples kept.*/\1/p' log ;;
	perf*) "${PERF[@]}" report -i data --stats | awk '/SAMPLE events/ { count = $3 } END { print count }' ;;
	esac
}

# A stack of perf's is whole if it reaches the start of a program or a thread.
note_stacks() {
	local kept lost cut

	case $variant in
	*switches | py-spy) return ;;
	ebprof*) read -r kept lost cut < <(sed -En 's/^ebprof: ([0-9]+) samples kept, ([0-9]+) lost, ([0-9]+) .*/\1 \2 \3/p' log) ;;
	perf*)
		read -r kept cut < <("${PERF[@]}" script --no-inline -i data -F ip,sym |
			awk -v RS= '!/ _start|libc_start|start_thread/ { cut++ } END { print NR, cut + 0 }')
		lost=$("${PERF[@]}" script -i data --show-lost-events -F tid | awk '/LOST/ { sum += $NF } END { print sum + 0 }')
		;;
	*) return 0 ;;
	esac
	note whole "100 - 100 * $cut / ($kept + !$kept)"
	note dropped "$lost"
}

stacks_tables() {
	table whole '% of the stacks that are whole' ebprof
	table dropped 'samples lost' ebprof
}

# Of all the process's threads.
cpu_ns() {
	awk '{ sum += $1 } END { printf "%.0f\n", sum }' "/proc/$1"/task/*/schedstat
}

# The profiler's resident memory, with its rings and BPF objects counted once and in full: kernels
# differ in how much of a ring is resident. Before Linux 6.4 a BPF ring's memlock leaves out its pages.
# A mapping that grows while it is being listed is listed again and again.
memory_kib() {
	cat "/proc/$profiler"/{smaps,fdinfo/*} 2>/dev/null | awk '
		/^[0-9a-f]+-/ { is_perf = /perf_event/; is_bpf = /bpf-map/; start = substr($1, 1, index($1, "-")) }
		$1 == (is_perf ? "Size:" : "Rss:") && !is_bpf && !seen[start]++ { kib += $2 }
		$1 == "pos:" { bytes = is_ring = 0 }
		$1 == "map_type:" { is_ring = $2 == 27 }
		($1 == "memlock:" || $1 == "max_entries:" && is_ring) && $2 > bytes { bytes = $2 }
		($1 == "map_id:" || $1 == "prog_id:") && bytes && !seen[$1 $2]++ { kib += bytes / 1024 }
		END { printf "%.0f\n", kib }' || true
}
