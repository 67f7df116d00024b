# shellcheck shell=bash
# The programs to profile: the distribution's own builds, without frame pointers.

launcher=() # the words of a profiler that must start the program itself

# Starts a command that waits until `release`, so that a profiler sees all of it. Sets `target` to
# its PID. It prints into the file `printed`.
hold() {
	mkfifo gate
	{ read -r <gate && exec "${launcher[@]}" "$@" >printed; } &
	target=$!
}

release() {
	echo >gate
}

run_held() {
	release
	wait "$target"
}

# Runs the held command from start to end under $variant.
profile_held() {
	attach "$target"
	run_held
	detach
}

# Each lasts a second or a few, times the second argument if it can repeat.
hold_workload() {
	local times=${2:-1}

	case $1 in
	sqlite3)
		hold /usr/bin/sqlite3 :memory: "
			create table t as with recursive c(x) as (select 1 union all select x + 1 from c where x < 500000 * $times)
				select x, hex(randomblob(16)) as h from c;
			create index i on t(h);
			select count(distinct substr(h, 1, 5)) from t"
		;;
	python3)
		hold /usr/bin/python3 -c "
import json, re, zlib
def fib(n): return n if n < 2 else sum(map(fib, (n - 1, n - 2)))
for i in range(120 * $times):
    text = json.dumps([{'n': n, 'f': fib(n % 8)} for n in range(3000)])
    zlib.compress(re.sub('[0-9]+', 'x', text).encode())"
		;;
	g++)
		printf '#include <regex>\nbool f(const char *s) { return std::regex_match(s, std::regex("a+b")); }\n' >regex.cc
		hold /usr/bin/g++ -O2 -c regex.cc
		;;
	esac
}

# Sets `target` and `port`. The server is redis-check-rdb under its other name, as in Debian's package.
start_redis() {
	local program

	program=$(command -v redis-check-rdb)
	ln -s "$program" redis-server
	port=$((20000 + SRANDOM % 10000))
	touch redis.log
	"${launcher[@]}" ./redis-server --bind 127.0.0.1 --port "$port" --save '' >redis.log &
	target=$!
	await "$target" redis.log grep -q 'Ready to accept' redis.log
}

# Makes that many requests from 50 clients, and prints how many were served a second.
load_redis() {
	redis-benchmark -h 127.0.0.1 -p "$port" -t set -r 100000 -n "$1" --csv | awk -F'"' 'END { print $4 }'
}
