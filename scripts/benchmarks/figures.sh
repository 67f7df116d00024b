# shellcheck shell=bash
# Gathers figures and prints them. The variants of a measurement take turns, so that a change in the
# machine's speed falls on all alike.
: "${work:?}"

calculate() {
	awk "BEGIN { printf \"%.6f\n\", $1 }"
}

# Keeps a figure of the variant whose turn it is. Usage: note FIGURE EXPRESSION
note() {
	calculate "$2" >>"$work/figures/$1 of $variant"
}

# Usage: note_time FIGURE COMMAND...      (in milliseconds)
note_time() {
	local start=$EPOCHREALTIME

	"${@:2}"
	note "$1" "($EPOCHREALTIME - $start) * 1000"
}

end_jobs() {
	jobs -p | xargs -r kill 2>/dev/null || true
	wait
}

# A turn runs in an empty folder. Another profiler's failure is a result, but ebprof's is an error.
take_turn() {
	local variant=$2 said=$work/said status

	rm -rf "$work/turn" && mkdir "$work/turn"
	set +e
	(
		set -e
		trap end_jobs EXIT
		cd "$work/turn"
		"$1"
	) 2>"$said"
	status=$?
	set -e
	((status)) || return 0
	if [[ ! $variant =~ ^(perf.*|bpftrace|offcputime|heaptrack|memleak|py-spy)$ ]]; then
		cat "$said" >&2
		echo "The benchmark failed with $variant." >&2
		exit 1
	fi
	echo "$(grep -v '^ *$' "$said" | head -n 3 | paste -sd' ') (status $status)" >"$work/figures/failure of $variant"
}

# Calls the function, which notes figures, with $variant set to each. Usage: take_turns FUNCTION VARIANT...
take_turns() {
	local round each

	variants=("${@:2}")
	rm -rf "$work/figures" && mkdir "$work/figures"
	for ((round = 0; round < ${rounds:?}; round++)); do
		for each in "${variants[@]}"; do
			[[ $each != memleak || $round == 0 ]] || continue # one turn takes minutes
			[[ -e "$work/figures/failure of $each" ]] || take_turn "$1" "$each"
		done
	done
}

# Prints the median, the least and the greatest, or nothing. Usage: summarise FIGURE VARIANT
summarise() {
	[[ -s "$work/figures/$1 of $2" && ! -e "$work/figures/failure of $2" ]] || return 0
	sort -g "$work/figures/$1 of $2" |
		awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}

median() {
	summarise "$@" | cut -d' ' -f1
}

# Each variant's figure, and its ratio to that of the base. Usage: table FIGURE HEADING [BASE]
table() {
	local base=${3:-${variants[0]}} each

	printf '\n%s\n  %-26s %10s %22s  %s\n' "$2" '' median range "against $base"
	for each in "${variants[@]}"; do
		if [[ -e "$work/figures/failure of $each" ]]; then
			printf '  %-26s cannot run: %s\n' "$each" "$(<"$work/figures/failure of $each")"
		fi
		summarise "$1" "$each" | awk -v name="$each" -v base="$(median "$1" "$base")" '{
			ratio = base > 0 ? sprintf("%9.3fx", $1 / base) : ""
			printf "  %-26s %10.2f %22s %s\n", name, $1, sprintf("%.2f to %.2f", $2, $3), ratio
		}'
	done
}

# The limit is a ratio to the base, if there is one. Usage: target FIGURE VARIANT most|least LIMIT [BASE]
target() {
	local base=1

	[[ ! ${5:-} ]] || base=$(median "$1" "$5")
	printf '  target: %s at %s %s%s: ' "$2" "$3" "$4" "${5:+x $5}"
	awk -v value="$(median "$1" "$2")" -v base="$base" -v side="$3" -v limit="$4" 'BEGIN {
		if (value == "" || base + 0 <= 0) {
			print "not measured"
			exit
		}
		value /= base
		printf "%.3g, %s\n", value, (side == "most" ? value <= limit : value >= limit) ? "met" : "MISSED"
	}'
}
