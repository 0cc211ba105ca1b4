# usage: ftr [COMMAND] --help | awk -f make-page.awk -v page=NAME.SECTION -v version=VERSION TEMPLATE
#
# A template is roff, with plain - and ' for the characters that one types, and ".so FILE" for a file
# in shared/. The help gives the options or commands, which go before EXIT STATUS, and the examples,
# which go before SEE ALSO. It also gives the name and the synopsis, unless the template has them.

function replace(text, old, new,    done, at) {
	for (done = ""; (at = index(text, old)); text = substr(text, at + length(old)))
		done = done substr(text, 1, at - 1) new
	return done text
}

# Left alone, these are typeset as other characters, which no shell would take.
function typed(text) {
	text = replace(replace(text, "-", "\\-"), "'", "\\(aq")
	return replace(replace(replace(text, "~", "\\(ti"), "^", "\\(ha"), "`", "\\(ga")
}

function literal(text) {
	return (text ~ /^\./ ? "\\&" : "") typed(replace(text, "\\", "\\e"))
}

function bold(text) {
	return "\\fB" literal(text) "\\fR"
}

function italic(text) {
	return text == "" ? "" : " \\fI" literal(text) "\\fR"
}

function add_option(line,    head, letter, name) {
	head = substr(line, HELP_COLUMN, 1) == " " ? substr(line, 1, HELP_COLUMN) : line
	line = substr(line, length(head) + 1)
	sub(/ +$/, "", head)
	if (head != "") {
		letter = substr(head, 3, 1) == "-" ? bold(substr(head, 3, 2)) ", " : ""
		name = head = substr(head, 7)
		sub(/ .*/, "", name)
		table = table ".TP\n" letter bold(name) italic(substr(head, length(name) + 2)) "\n"
	}
	if (line != "")
		table = table literal(line) "\n"
}

function add_command(line,    words) {
	split(line, words, " ")
	sub(/^ +[^ ]+ +/, "", line)
	table = table ".TP 18\n" bold("ftr-" words[1]) "(1)\n" literal(line) ".\n"
}

function read_help(    line, part) {
	while ((getline line <"-") > 0) {
		if (line == "") {
			part = ""
		} else if (line ~ /^(Examples|Commands):$/) {
			part = toupper(substr(line, 1, length(line) - 1))
			table = part == "EXAMPLES" ? table : ".SH " part "\n"
		} else if (line ~ /^[A-Z][a-z ]+:$/) {
			part = "OPTIONS"
			table = (table == "" ? ".SH OPTIONS\n" : table) ".SS " substr(line, 1, length(line) - 1) "\n"
		} else if (part == "OPTIONS") {
			add_option(line)
		} else if (part == "COMMANDS") {
			add_command(line)
		} else if (part == "EXAMPLES") {
			examples = examples literal(substr(line, 3)) "\n"
		} else if (usage == "") {
			usage = line
		} else if (summary == "") {
			summary = tolower(substr(line, 1, 1)) substr(line, 2, length(line) - 2)
		}
	}
}

function print_heading(    command) {
	command = replace(name, "-", " ")
	print ".SH NAME\n" literal(name " - " summary)
	print ".SH SYNOPSIS\n" bold(command) literal(substr(usage, length("usage: " command) + 1))
}

function print_shared(file,    line, status) {
	while ((status = (getline line <file)) > 0)
		print typed(line)
	close(file)
	if (status < 0) {
		print FILENAME ": cannot read " file >"/dev/stderr"
		exit 1
	}
}

BEGIN {
	HELP_COLUMN = 30
	read_help()
	name = substr(page, 1, length(page) - 2)
	section = substr(page, length(page))
	print ".TH " typed(toupper(name)) " " section " \"\" \"ftr " version "\" \"ftr manual\""
	print ".nh\n.ad l"
}

NR == 1 && $0 != ".SH NAME" { print_heading() }
section == 1 && $0 == ".SH EXIT STATUS" { printf "%s", table }
section == 1 && $0 == ".SH SEE ALSO" { printf ".SH EXAMPLES\n.EX\n%s.EE\n", examples }
$1 == ".so" { print_shared("man/shared/" $2); next }
{ print typed($0) }
