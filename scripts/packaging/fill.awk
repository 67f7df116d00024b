# Reads the rows of `describe`, then a template, in which it replaces each @NAME@ by part[NAME].
# A second program, given after this one, makes the parts from the rows.

BEGIN { FS = "\t" }

function add(name, line) {
	if (name in part)
		line = part[name] "\n" line
	part[name] = line
}

# Unlike gsub, it takes both texts literally, in every awk.
function replace(text, old, new,    done, at) {
	while ((at = index(text, old))) {
		done = done substr(text, 1, at - 1) new
		text = substr(text, at + length(old))
	}
	return done text
}

function shell_quoted(text) {
	return "'" replace(text, "'", "'\\''") "'"
}

NR != FNR {
	sub(/^\t+# @/, "@") # in a script the mark is a comment, so that the template can be checked
	for (name in part)
		$0 = replace($0, "@" name "@", part[name])
	print
	next
}

{ kind = $1; command = $2; text = $3; short = $4; long = $5; argument = $6; value = $7 }
kind == "version" { part["VERSION"] = $2 }
