# The parts of completion.bash.

function add_flag(flag) {
	if (!flag)
		return
	add("FLAGS", "\t\t" shell_quoted(command " " flag))
	if (value)
		add("VALUES", "\t" shell_quoted(command " " flag) ") echo " shell_quoted(value) " ;;")
}

kind == "command" { part["COMMANDS"] = part["COMMANDS"] command " " }
kind == "option" { add_flag(short); add_flag(long) }
