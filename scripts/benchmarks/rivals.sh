# shellcheck shell=bash
# How much a real program slows down under ebprof, and under its language's usual profiler at its default rate.
: "${work:?}" "${TOP:?}"

# The JVM's and V8's own profilers run within the program, so their start and their writing count as its time.
rival_turn() {
	local command options=()

	case ${variant:?} in
	'Flight Recorder') options=('-XX:StartFlightRecording=filename=flight.jfr,settings=profile') ;;
	--cpu-prof) options=(--cpu-prof) ;;
	esac
	if [[ $program == javac* ]]; then
		variant=$program choose_java "${options[@]}"
	else
		variant=$program choose_program "${options[@]}"
	fi
	hold "${command[@]}"
	((${#options[@]} == 0)) || { note_time run run_held && return; }
	[[ $variant == py-spy ]] || attach "${target:?}"
	note_time run run_beside_spy
	detach
	note_stacks
}

# py-spy can attach only once the interpreter runs.
run_beside_spy() {
	release
	[[ $variant != py-spy ]] || { sleep 0.1 && start_profiler "$target"; }
	wait "$target"
}

# Usage: rivals PROGRAM VARIANT...
rivals() {
	local program=$1

	take_turns rival_turn 'no profiler' "${@:2}"
	table run "$program: ms to run"
	stacks_tables
}

bench_rivals() {
	prepare_java
	prepare_languages
	[[ -d .cache/py-spy ]] || micromamba create -q -y -p "$TOP/.cache/py-spy" -c conda-forge py-spy
	rivals 'javac 21' 'ebprof -F 99' 'Flight Recorder'
	rivals 'tsc 22' ebprof --cpu-prof
	rivals 'pylint Debian' 'ebprof -F 99' py-spy
}
