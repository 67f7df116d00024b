#compdef ebprof

local -a subcommands flags specs
subcommands=(
	# @COMMANDS@
)
flags=(
	# @FLAGS@
)

# Fills `pids`, `names` and `lines`. Anyone can give a process any name, and compadd quotes them.
_ebprof_processes() {
	local file name

	for file in /proc/<->/comm(N); do
		{ IFS= read -r name <$file } 2>/dev/null || continue
		pids+=(${file:h:t}) names+=("$name") lines+=("${(l:7:)${file:h:t}} ${(V)name}")
	done
}

_ebprof_pids() {
	local -a pids names lines expl

	_ebprof_processes
	compset -P '*,'
	_wanted processes expl 'process ID' compadd -l -d lines -a pids
}

_ebprof_names() {
	local -a pids names lines expl

	_ebprof_processes
	_wanted processes-names expl 'process name' compadd -a names
}

if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
	_describe command subcommands -- '(help --help --version)'
	return
fi

shift words
((CURRENT--))
specs=("${(@)${(@M)flags:#$words[1] *}#* }")
if [[ $words[1] == record ]]; then
	_arguments -s -S : $specs '(-)1:command: _command_names -e' '*::argument:_normal'
else
	_arguments -s -S : $specs '*:file:_files'
fi
