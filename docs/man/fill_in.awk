# Makes a manual page of its template. From the environment it takes the text for each @name@, and
# a program's help, which becomes the lines @OPTIONS@ and @COMMANDS@.

function replace(text, old, new,    done, at) {
	done = ""
	while ((at = index(text, old))) {
		done = done substr(text, 1, at - 1) new
		text = substr(text, at + length(old))
	}
	return done text
}

function escape(text) {
	return replace(replace(replace(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq")
}

# In the help an entry is indented by two, and the rest of its text by more. A heading is not.
function print_entries(pattern,    lines, count, i, line, within) {
	count = split(ENVIRON["help"], lines, "\n")
	if (!count)
		print ".PP\n.B \\-\\-help\nlists them."
	for (i = 1; i <= count; i++) {
		line = lines[i]
		if (line ~ /^[A-Z][^.]*:$/ && match(lines[i + 1], pattern))
			print ".SS \"" substr(line, 1, length(line) - 1) "\""
		if (line !~ /^   /)
			within = match(line, pattern)
		if (!within)
			continue
		if (line !~ /^   /) {
			print ".TP\n\\fB" escape(substr(line, 3, RLENGTH - 2)) "\\fR"
			line = substr(line, RLENGTH + 1)
		}
		sub(/^ +/, "", line)
		if (line != "")
			print "\\&" escape(line)
	}
}

$0 == "@OPTIONS@" {
	print ".BI / name : value\\fR,\n.BI \\- name : value\nand\n.BI \\-\\- name = value"
	print "are the same, in any letter case.\n.BI @ file\nreads options from a file, one on each line."
	print_entries("^  /[^ ]+")
	next
}

$0 == "@COMMANDS@" {
	print_entries("^  [a-z]+")
	next
}

{
	$0 = replace($0, "@docdir@", escape(ENVIRON["docdir"]))
	$0 = replace($0, "@pkgdatadir@", escape(ENVIRON["pkgdatadir"]))
	print replace($0, "@VERSION@", ENVIRON["VERSION"])
}

# Options and names are typed as they are shown, so nothing is hyphenated.
/^\.TH / {
	print ".nr HY 0\n.nh\n.ad l"
}
