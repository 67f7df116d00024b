# The parts of completion.zsh.

BEGIN {
	action["pid"] = "_ebprof_pids"
	action["comm"] = "_ebprof_names"
	action["user"] = "_users"
	action["dir"] = "_files -/"
	action["file"] = "_files"
}

# `joint` tells _arguments how a value may follow the flag.
function add_flag(flag, joint,    spec) {
	if (!flag)
		return
	spec = "[" replace(replace(text, "[", "\\["), "]", "\\]") "]"
	if (value)
		spec = joint spec ":" replace(argument, ":", "\\:") ":" (value in action ? action[value] : value)
	else if (argument)
		spec = (joint == "=" ? "=-" : "-") spec ":: : "
	add("FLAGS", "\t" shell_quoted(command " *" flag spec))
}

kind == "command" { add("COMMANDS", "\t" shell_quoted(command ":" text)) }
kind == "option" { add_flag(short, "+"); add_flag(long, "=") }
