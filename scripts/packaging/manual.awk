# The parts of docs/ebprof.1.in.

function roff(text) {
	text = replace(replace(text, "\\", "\\e"), "-", "\\-")
	return "\\&" replace(text, "'", "\\(aq")
}

function bold(text) {
	return "\\fB" roff(text) "\\fR"
}

function put(line) {
	add("COMMANDS", line)
}

kind == "command" { put(".SS ebprof " command) }
kind == "usage" { add("SYNOPSIS", bold("ebprof " command) " " roff(text) "\n.br") }
kind == "about" { put(roff(text)) }
kind == "heading" { put(".PP\n" roff(text)) }

# The template describes the options that every command has.
kind == "option" && long !~ /^--(help|usage|verbose)$/ {
	flags = (short ? bold(short) : "") (short && long ? ", " : "") (long ? bold(long) : "")
	if (argument)
		flags = flags (argument ~ /^\[=/ ? "" : long ? "=" : " ") "\\fI" roff(argument) "\\fR"
	put(".TP\n" flags "\n" roff(text))
}

kind == "after" { put(text ~ /^ / ? ".EX\n" roff(text) "\n.EE" : ".PP\n" roff(text)) }
