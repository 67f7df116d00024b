# shellcheck shell=bash
# A real program for each language, with its default options: the TypeScript compiler compiles
# RxJS, and as `tsc-deep` its own 6 MB of JavaScript, rdoc documents part of Ruby's library, Composer maps Debian's PHP libraries, gofmt reads Go's
# sources and pylint part of Python's. The versions that Debian lacks need micromamba.
: "${work:?}" "${TOP:?}"

TYPESCRIPT=$TOP/.cache/typescript/node_modules/typescript
OWN=$TOP/tests/bench/own_profilers
UNNAMED='\[(js|ruby|php|python|anonymous|unread [A-Za-z]+ frames)\]'

prepare_languages() {
	scripts/runtimes node ruby php go python
	command -v npm >/dev/null || scripts/packages npm
	[[ -d $TYPESCRIPT ]] || npm install --silent --no-audit --no-fund --ignore-scripts --prefix .cache/typescript typescript@5.6.3 rxjs@7.8.1
	GOCACHE=$work/go .cache/go1.26/bin/go build -o "$work/gofmt" cmd/gofmt
}

# The program of a version that conda-forge has, or with `Debian`, the installed one. Usage: runtime NAME VERSION
runtime() {
	if [[ $2 == Debian ]]; then command -v "$1"; else echo "$TOP/.cache/$1$2/bin/$1"; fi
}

# Sets `command` for a $variant such as 'tsc 22' or 'rdoc 3.4 --yjit'. Usage: choose_program [INTERPRETER_OPTION...]
choose_program() {
	local program version option interpreter

	read -r program version option <<<"${variant:?}"
	case $program in
	tsc)
		command=("$(runtime node "$version")" "$@" "$TYPESCRIPT/lib/tsc.js" --outDir out --declaration --strict --target es2015
			--moduleResolution node --lib 'es2022,dom' "$TYPESCRIPT"/../rxjs/src/{index,ajax/index,testing/index}.ts
			"$TYPESCRIPT/lib/typescript.d.ts")
		;;
	tsc-deep)
		command=("$(runtime node "$version")" "$@" "$TYPESCRIPT/lib/tsc.js" --outDir out --allowJs --target es2015
			--lib 'esnext,dom' "$TYPESCRIPT/lib/tsc.js" "$TYPESCRIPT/lib/typescript.d.ts")
		;;
	rdoc)
		interpreter=$(runtime ruby "$version")
		command=(env LC_ALL=C.UTF-8 "$interpreter" ${option:+"$option"} "$@" "${interpreter%/*}/rdoc" -q -o html /usr/lib/ruby/3.*/{net,optparse.rb,rubygems})
		;;
	composer)
		echo '{ "autoload": { "classmap": ["copies"] } }' >composer.json
		mkdir copies && seq 25 | xargs -I{} cp -r /usr/share/php copies/{}
		command=(env COMPOSER_ALLOW_SUPERUSER=1 COMPOSER_HOME=. "$(runtime php "$version")" ${option:+"$option"} "$@"
			/usr/bin/composer -q dump-autoload)
		;;
	gofmt)
		command=("$work/gofmt")
		[[ $version != Debian ]] || command=(gofmt)
		command+=("$@" -l)
		# Go's own profiler takes only 100 samples a second.
		for _ in {1..10}; do command+=(/usr/lib/go/src/{runtime,net,go/types,cmd/compile/internal/ssa}/*.go); done
		;;
	pylint)
		command=(env PYLINTHOME=. /usr/bin/python3 -m pylint --exit-zero /usr/lib/python3.*/{argparse.py,json,logging})
		;;
	esac
}

# Every sample counts, in every thread, from the program's start.
named_turn() {
	local command

	choose_program
	ebprof record -o data -- "${command[@]}" >printed 2>log
	ebprof report --format folded data 2>/dev/null >stacks
	note samples "$(weight <stacks)"
	note named "100 * $(grep -vE "^[^;]*;\[truncated\]|$UNNAMED" stacks | weight) / $(weight <stacks)"
}

bench_languages() {
	local programs=('tsc Debian' 'tsc '{18,20,22,24,26} 'tsc-deep '{20,24} 'rdoc '{Debian,3.2,3.3,3.4,4.0} 'rdoc '{Debian,3.4,4.0}' --yjit'
		'composer '{Debian,8.5} 'composer Debian -dopcache.enable_cli=1' 'gofmt '{Debian,1.26} 'pylint Debian') each

	prepare_languages
	take_turns named_turn "${programs[@]}"
	table samples 'samples'
	table named '% of them that are whole, and have a name for every function of the language'
	for each in "${programs[@]}"; do target named "$each" least 99; done
}

# Keeps the frames that have a line in a script, without it. The own profilers give collections no stack,
# and V8's has stopped when it writes its file.
script_stacks() {
	ebprof report --format folded -l "$@" data 2>/dev/null | grep -vE '\[GC\]|node::profiler::' | awk '{
		weight = $NF; sub(/ [0-9]+$/, ""); count = split($0, frames, ";"); stack = ""
		for (i = 2; i <= count; i++)
			if (sub(/ \([^()]*(\.js|\.rb|\.php):[0-9]+\)$/, "", frames[i])) stack = stack (stack ? ";" : "") frames[i]
		if (stack) print stack, weight
	}'
}

# Each profiler has its own names for blocks and closures, so those count as the function that calls them.
named_functions() {
	awk '{
		weight = $NF; sub(/ [0-9]+$/, ""); count = split($0, frames, ";"); stack = "all"
		for (i = 1; i <= count; i++) {
			sub(/^(block|rescue|ensure)( \([0-9]+ levels\))? in /, "", frames[i])
			if (frames[i] !~ /^$|[ {<]|^[(\/]/) stack = stack ";" frames[i]
		}
		print stack, weight
	}'
}

go_stacks() {
	GOCACHE=$work/go "$TOP/.cache/go1.26/bin/go" tool pprof -noinlines -traces -sample_index=samples own.data | awk '
		/^-+\+/ { if (stack) print stack, weight; stack = ""; is_first = 1; next }
		is_first { weight = $1; stack = $2; is_first = 0; next }
		stack { stack = $1 ";" stack }'
}

# Both profile the same run.
own_profiler_turn() {
	local command

	case $variant in
	tsc*) choose_program --cpu-prof --cpu-prof-name=own.data ;;
	rdoc*) choose_program -r "$OWN/stackprof.rb" ;;
	composer*) choose_program -d "auto_prepend_file=$OWN/excimer.php" ;;
	gofmt*) choose_program -cpuprofile own.data ;;
	esac
	ebprof record -o data -- "${command[@]}" >printed 2>log
	case $variant in
	tsc*) node "$OWN/cpu_profile.js" own.data ;;
	gofmt*) go_stacks ;;
	*) cat own.data ;;
	esac | named_functions | method_shares >theirs
	if [[ $variant == gofmt* ]]; then
		ebprof report --format folded --no-inline data 2>/dev/null | sed -E 's/^[^;]*;//; s/;[^;]*_\[k\]//g'
	elif [[ $variant == tsc* ]]; then
		script_stacks --view wall # V8 samples by the clock on the wall
	else
		script_stacks
	fi | named_functions | method_shares >ours
	note_gap
}

bench_own_profilers() {
	local programs=('tsc '{18,20,22,24} 'rdoc Debian' 'composer Debian' 'gofmt 1.26') each

	prepare_languages
	take_turns own_profiler_turn "${programs[@]}"
	table gap "points between the own profiler's total share and ebprof's, at most, among the ten hottest functions"
	for each in "${programs[@]}"; do target gap "$each" most 3; done
}
