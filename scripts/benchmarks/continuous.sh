# shellcheck shell=bash
# What it costs to leave a recorder running, at the default rate.
: "${work:?}" "${TOP:?}"

PERIOD_S=60

# The share of two processes' CPU time that BPF's hooks take, in percent of one CPU.
hooks_percent() {
	"${PERF[@]}" record -q -g -F 499 -e cpu-clock -o hooks -p "$1" -- sleep 10
	"${PERF[@]}" script -i hooks -F ip,sym | awk -v RS= '/bpf_trace_run/ { count++ } END { print count / 499 / 10 * 100 }'
}

# The variant names the target. The first period, in which it starts and its binaries are read, is left out.
continuous_turn() {
	local command own_ns files

	if [[ ${variant:?} == consumer* ]]; then
		choose_java
		"${command[@]::${#command[@]}-1}" 1000 >printed &
	else
		crowd "${variant%% *}" 1000 asleep &
	fi
	target=$!
	ebprof record -p "$target" --rotate "$PERIOD_S" -o kept 2>log &
	profiler=$!
	sleep $((PERIOD_S + 1))
	own_ns=$(cpu_ns "$profiler")
	for _ in $(seq "$PERIOD_S"); do memory_kib && sleep 1; done >sizes
	own_ns=$(($(cpu_ns "$profiler") - own_ns))
	files=(kept/*)
	note own "$own_ns / 1e7 / $PERIOD_S / $(nproc)"
	note all "($own_ns / 1e7 / $PERIOD_S + $(hooks_percent "$target,$(pgrep -x --ns "${broker:?}" --nslist net beam.smp)")) / $(nproc)"
	note peak "$(sort -n sizes | tail -n 1) * 1024 / 1e6"
	note day "$(stat -c %s "${files[1]}") * 86400 / $PERIOD_S / 1e6"
}

# The guest counts the time in BPF programs itself. It is emulated, so all work takes many times as long.
guest_turn() {
	# shellcheck disable=SC2016 # for the guest
	"$TOP/scripts/guest" 6.12 '
		spent() { cat /proc/$1/task/*/schedstat /proc/$1/fdinfo/* | awk "/^[0-9]/ { ns += \$1 } /^run_time_ns/ { ns += \$2 } END { print ns }"; }
		echo 1 >/proc/sys/kernel/bpf_stats_enabled
		{
			shares 1000 & crowd 20 1000 & /usr/bin/python3 -Sc "while 1: sum(range(1000))" &
			while :; do family exec 1 0.01; sleep 1; done &
			ebprof record -a --rotate 60 -o kept &
		} >/dev/null 2>&1
		until [ "$(ls kept | wc -l)" = 2 ]; do sleep 1; done 2>/dev/null
		before=$(spent $!) && sleep 60 && after=$(spent $!)
		echo figures $before $after $(nproc) $(stat -c %s kept/* | sed -n 2p) $(cat /proc/$!/status /proc/$!/fdinfo/* |
			awk "/^VmHWM/ { bytes += 1024 * \$2 } /^memlock/ { bytes += \$2 } END { print bytes }")
		jobs -p >started && kill $(cat started)' | grep ^figures >printed
	read -r _ before after cpus size memory <printed
	note all "($after - $before) / 1e7 / 60 / $cpus"
	note peak "$memory / 1e6"
	note day "$size * 86400 / 60 / 1e6"
}

continuous_tables() {
	table all "% of the machine's CPU time that the recorder and its hooks take"
	target all "$1" most 1
	table peak "MB at the recorder's peak, with rings and BPF maps"
	target peak "$1" most 100
	table day 'MB of recordings a day'
	target day "$1" most 200
}

bench_continuous() {
	prepare_java
	take_turns continuous_turn 'consumer 21' '5000 sleeping threads'
	table own "% of the machine's CPU time that the recorder takes"
	continuous_tables 'consumer 21'
}

bench_guest() {
	take_turns guest_turn 'busy guest'
	continuous_tables 'busy guest'
}

bench_soak() {
	javac -d "$work" "$TOP"/tests/programs/sources/{Churn,TwinX}.java
	(cd "$work" && work=$work "$TOP/tests/programs/sources/private-node" "$TOP/scripts/benchmarks/soak" "${MINUTES:-30}")
}
