# shellcheck shell=bash
# Real Java programs with their default options: javac on the JDK's own sources, and a consumer on
# Debian's RabbitMQ client. They need micromamba, for the JDKs and the broker.
: "${work:?}" "${TOP:?}"

CLIENT=/usr/share/java/amqp-client.jar:/usr/share/java/slf4j-api.jar:/usr/share/java/slf4j-nop.jar

jdk_home() {
	case $1 in
	8) echo "$TOP/.cache/jdk8" ;;
	17) dirname "$(dirname "$(realpath "$(command -v javac)")")" ;;
	*) echo "$TOP/.cache/jdk$1/lib/jvm" ;;
	esac
}

# The broker listens in a network namespace of its own, and ends with its PID namespace.
start_broker() {
	local home=$TOP/.cache/rabbitmq

	[[ -x $home/bin/rabbitmq-server ]] || micromamba create -q -y -p "$home" -c conda-forge rabbitmq-server
	HOME=$work PATH=$home/bin:$PATH RABBITMQ_NODENAME=bench@localhost RABBITMQ_MNESIA_BASE=$work/broker \
		RABBITMQ_LOG_BASE=$work/broker unshare -npf --kill-child sh -c 'ip link set lo up && exec rabbitmq-server' \
		>"$work/broker.log" 2>&1 &
	broker=$!
	disown
	trap 'kill -KILL "$broker"; rm -rf "$work"' EXIT
	await "$broker" "$work/broker.log" grep -qs 'completed with' "$work/broker.log"
}

prepare_java() {
	[[ ! ${broker-} ]] || return 0
	if ! command -v micromamba >/dev/null; then
		echo "This part needs micromamba, to install JDKs and RabbitMQ from conda-forge." >&2
		exit 1
	fi
	scripts/jdks
	(cd "$work" && jar xf "$(jdk_home 8)/src.zip" java/util/concurrent java/util/regex java/util/stream java/text)
	find "$work/java" -name '*.java' >"$work/sources"
	javac -cp "$CLIENT" --release 11 -d "$work" tests/programs/sources/Consumer.java
	start_broker
}

# Sets `command` for a $variant such as 'javac 21'. Usage: choose_java [JVM_OPTION...]
choose_java() {
	local home

	: "${variant:?}"
	home=$(jdk_home "${variant##* }")
	if [[ $variant == javac* ]]; then
		command=("$home/bin/javac" "${@/#/-J}" -source 8 -target 8 -bootclasspath "$(jdk_home 8)/jre/lib/rt.jar"
			-XDignore.symbol.file -nowarn -d . "@$work/sources")
	else
		command=(nsenter -n -t "$broker" "$home/bin/java" "$@" -cp "$CLIENT:$work" Consumer 20)
	fi
}

# A Java sample is one that has a Java frame, or is truncated in generated code.
java_stacks() {
	ebprof report --format folded data 2>/dev/null | grep -E ';call_stub|^[^;]*;\[truncated\]'
}

whole_turn() {
	local command

	choose_java
	ebprof record -o data -- "${command[@]}" >printed 2>log
	java_stacks >stacks
	note whole "$(awk '{ all += $NF } !/^[^;]*;\[truncated\]/ { whole += $NF } END { print 100 * whole / all }' stacks)"
	note named "$(awk '{ all += $NF } !/\[unknown Java/ { named += $NF } END { print 100 * named / all }' stacks)"
}

# From folded stacks, prints each method's share of them in all, and its share as the innermost.
method_shares() {
	awk '{
		weight = $NF; sub(/ [0-9]+$/, ""); count = split($0, frames, ";"); all += weight
		delete seen
		for (i = 1; i <= count; i++) if (!seen[frames[i]]++) total[frames[i]] += weight
		self[frames[count]] += weight
	}
	END { for (name in total) print name, 100 * total[name] / all, 100 * self[name] / all }'
}

# Compares the shares in the files `theirs` and `ours`.
note_gap() {
	# The hottest methods are the ten with most time of their own.
	sort -gr -k3 theirs | sed -n 1,10p | awk 'NR == FNR { ours[$1] = $2; next } { print $1, $2, ours[$1] + 0 }' ours - >hottest
	awk -v variant="$variant" '{ printf "  %s: %-70s %5.1f%% there, %5.1f%% here\n", variant, $1, $2, $3 }' hottest
	note gap "$(awk '{ gap = $2 > $3 ? $2 - $3 : $3 - $2; if (gap > most) most = gap } END { print most }' hottest)"
}

# Usage: flight_stacks EVENT
flight_stacks() {
	"$(jdk_home 25)/bin/jfr" print --events "$1" --stack-depth 2048 flight.jfr | awk '
		/stackTrace = \[/ { on = 1; stack = ""; next }
		on && $1 == "]" { on = 0; print stack, 1 }
		on { sub(/\(.*/, "", $1); stack = $1 (stack ? ";" stack : "") }'
}

weight() {
	awk '{ all += $NF } END { print all + 0 }'
}

# Java 25 has a sampler that goes by CPU time, as ebprof does, but it loses the samples that fall in the JVM's
# own C++. The older one looks at intervals for threads that are running Java's code. Neither runs until the
# JVM has started. ebprof's stacks are left out where the other could have none.
flight_turn() {
	local command event=jdk.CPUTimeSample setting=throttle seen=(-v '([^.]*$') lost

	[[ $variant == *25 ]] || event=jdk.ExecutionSample setting=period seen=(-E ';[a-z]+\.[^; ]*[^]; ] [0-9]+$')
	choose_java -XX:FlightRecorderOptions=stackdepth=2048 \
		"-XX:StartFlightRecording=filename=flight.jfr,settings=none,+$event#enabled=true,+$event#$setting=1ms,+jdk.CPUTimeSamplesLost#enabled=true"
	ebprof record -o data -- "${command[@]}" >printed 2>log
	flight_stacks "$event" >their_stacks
	java_stacks | grep -v Threads::create_vm >our_stacks
	method_shares <their_stacks >theirs
	grep "${seen[@]}" our_stacks | method_shares >ours
	note unseen "100 - 100 * $(grep "${seen[@]}" our_stacks | weight) / $(weight <our_stacks)"
	lost=$("$(jdk_home 25)/bin/jfr" print --events jdk.CPUTimeSamplesLost flight.jfr | sed -n '/lostSamples/p' | weight)
	[[ $variant != *25 ]] || note lost "100 * $lost / ($lost + $(weight <their_stacks))"
	note_gap
}

bench_java() {
	local programs=('javac 8' 'javac 11' 'javac 17' 'javac 21' 'javac 25' 'consumer 11' 'consumer 17' 'consumer 21' 'consumer 25') each

	prepare_java
	take_turns whole_turn "${programs[@]}"
	table whole '% of Java samples that are whole'
	table named '% that have a name for every method'
	for each in "${programs[@]}"; do target whole "$each" least 99; done
}

bench_flight() {
	local programs=('javac 21' 'javac 25' 'consumer 21' 'consumer 25') each

	prepare_java
	take_turns flight_turn "${programs[@]}"
	table unseen "% of ebprof's Java samples that are left out"
	table lost "% of its samples that Flight Recorder says it has lost"
	table gap "points between Flight Recorder's total share and ebprof's, at most, among the ten hottest methods"
	for each in "${programs[@]}"; do target gap "$each" most 3; done
}

# As in the part `sample`, with the same program in each language.
java_sample_turn() {
	local program=(gaps 1) lost=() profiling

	[[ $variant == C ]] || program=("$(jdk_home "${variant##* }")/bin/java" -XX:-UsePerfData -cp "$work" Gaps)
	for profiling in 'no profiler' ebprof; do
		rm -f gate
		hold "${program[@]}"
		variant=$profiling profile_held
		lost+=("$(<printed)")
	done
	note sample "(${lost[1]} - ${lost[0]}) / $RATE_HZ"
}

bench_java_sample() {
	scripts/jdks
	javac --release 11 -d "$work" tests/programs/sources/Gaps.java
	take_turns java_sample_turn C 'Java 17' 'Java 25'
	table sample 'us that a sample takes from a thread'
	target sample 'Java 17' most 1 C
	target sample 'Java 25' most 1 C
}
