# shellcheck shell=bash
# Completion for ebprof in bash. It does not need the package bash-completion.

# What a command's flag takes: pid, comm, user, dir, file, choices in parentheses, or nothing.
_ebprof_value() {
	case "$1 $2" in
	# @VALUES@
	esac
}

# Offers those of the words that begin with $word. `compgen -W` would evaluate them.
_ebprof_offer() {
	local offer

	for offer; do
		[[ $offer != "$word"* ]] || COMPREPLY+=("$offer")
	done
}

_ebprof_flags() {
	local flag flags=(
		# @FLAGS@
	)

	for flag in "${flags[@]}"; do
		[[ $flag != "$1 "* ]] || _ebprof_offer "${flag#* }"
	done
}

# Anyone can give a process any name, so each is quoted before it reaches the command line.
_ebprof_names() {
	local file name quote=

	[[ $word != [\"\']* ]] || quote=${word:0:1} word=${word:1}
	for file in /proc/[0-9]*/comm; do
		{ IFS= read -r name <"$file"; } 2>/dev/null || continue
		if [[ ! $quote ]]; then
			printf -v name %q "$name"
		elif [[ $name == *[\"\'\$\`\\![:cntrl:]]* ]]; then
			continue
		fi
		_ebprof_offer "$name"
	done
}

_ebprof_values() {
	local offers

	case $1 in
	pid)
		offers=(/proc/[0-9]*)
		offers=("${offers[@]#/proc/}")
		[[ $word != *,* ]] || offers=("${offers[@]/#/"${word%,*},"}")
		_ebprof_offer "${offers[@]}"
		;;
	comm) _ebprof_names ;;
	user | command)
		mapfile -t offers < <(compgen -A "$1" -- "$word")
		_ebprof_offer "${offers[@]}"
		compopt -o filenames
		;;
	dir) compopt -o dirnames ;;
	\(*)
		IFS=' ' read -ra offers <<<"${1//[()]/}"
		_ebprof_offer "${offers[@]}"
		;;
	*) compopt -o default ;;
	esac
}

# Sets `words` to those up to the cursor, joining again what bash has split at = and :.
_ebprof_split() {
	local line=${COMP_LINE:0:COMP_POINT} piece rest

	for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
		rest=${line#"${line%%[![:space:]]*}"}
		[[ $rest == "$line" && ${#words[@]} != 0 ]] || words+=('')
		words[-1]+=${rest:0:${#piece}}
		line=${rest:${#piece}}
	done
}

_ebprof() {
	local words=() word command value='' operands='' flags_ended='' each

	COMPREPLY=()
	_ebprof_split
	word=${words[-1]} command=${words[1]}
	for each in "${words[@]:2:${#words[@]} > 2 ? ${#words[@]} - 3 : 0}"; do
		if [[ $value ]]; then
			value=
		elif [[ $flags_ended || $each != -* ]]; then
			operands=yes
			[[ $command != record ]] || flags_ended=yes # the rest is the recorded command's
		elif [[ $each == -- ]]; then
			flags_ended=yes
		else
			value=$(_ebprof_value "$command" "$each")
		fi
	done

	if ((${#words[@]} == 2)) || [[ $command == help ]]; then
		_ebprof_values '(@COMMANDS@help --help --version)'
	elif [[ $value ]]; then
		_ebprof_values "$value"
	elif [[ ! $flags_ended && $word == --*=* ]]; then
		value=$(_ebprof_value "$command" "${word%%=*}") word=${word#*=}
		_ebprof_values "$value"
	elif [[ ! $flags_ended && $word == -* ]]; then
		_ebprof_flags "$command"
	elif [[ $command == record && ! $operands && $word != */* ]]; then
		_ebprof_values command
	else
		_ebprof_values file
	fi
	# Outside quotes, bash replaces only what follows the last = or :.
	[[ ${words[-1]} == [\"\']* ]] || COMPREPLY=("${COMPREPLY[@]#"${word%"${word##*[=:]}"}"}")
}

complete -F _ebprof ebprof
