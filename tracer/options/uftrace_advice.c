#include "options/uftrace_advice.h"

#include <string.h>

#define NETWORK "record on each host, and join the traces with 'ftr merge'"
#define SCRIPTS "record first, and then run 'ftr script -S FILE'"
#define KERNEL "for the kernel, record with --syscalls or --sample"
#define EVENTS "the events that ftr records are waits, --syscalls, --faults and the marks of ftr.h"
#define VALUES "values are chosen when recording"
#define CONTROL "'ftr control PID on|off|finish' acts on any recording"
#define NEEDLESS "ftr has no such setting, so leave it out"
#define MESSAGES "there is no debug log; 'ftr info' shows the recording's warnings"
#define DIFF "'ftr diff' has --sort and --output-fields for that"
#define RECORD_FIRST "run 'ftr record' first, and then the command that reads the trace"

struct advice {
	const char *name; /* NULL ends a list */
	char letter; /* or 0 */
	const char *text;
};

static const struct advice commands[] = { { "recv", 0, NETWORK }, { 0 } };

static const struct advice options[] = {
	{ "agent", 'g', CONTROL },
	{ "argument", 'A', VALUES },
	{ "auto-args", 'a', VALUES },
	{ "buffer", 'b', NEEDLESS },
	{ "debug", 'v', MESSAGES },
	{ "debug-domain", 0, MESSAGES },
	{ "demangle", 0, "it goes with the commands that show a trace's calls" },
	{ "diff-policy", 0, DIFF },
	{ "Event", 'E', EVENTS },
	{ "event-full", 0, EVENTS },
	{ "flat", 0, "'ftr dump' has a line for each event" },
	{ "host", 0, NETWORK },
	{ "keep-pid", 0, "the program is always a child of ftr" },
	{ "kernel", 'k', KERNEL },
	{ "kernel-buffer", 0, KERNEL },
	{ "kernel-depth", 'K', KERNEL },
	{ "kernel-full", 0, KERNEL },
	{ "kernel-only", 0, KERNEL },
	{ "kernel-skip-out", 0, KERNEL },
	{ "libmcount-path", 0, NEEDLESS },
	{ "libmcount-single", 0, NEEDLESS },
	{ "libname", 0, "it goes with replay" },
	{ "list-event", 0, EVENTS },
	{ "logfile", 0, MESSAGES },
	{ "no-pltbind", 0, NEEDLESS },
	{ "no-sched-preempt", 0, "--no-sched leaves out waits of both kinds" },
	{ "nop", 0, "'ftr record --trace off' runs the program with disabled hooks" },
	{ "num-thread", 0, NEEDLESS },
	{ "port", 0, NETWORK },
	{ "record", 0, RECORD_FIRST },
	{ "report", 0, RECORD_FIRST },
	{ "retval", 'R', VALUES },
	{ "rt-prio", 0, NEEDLESS },
	{ "run-cmd", 0, NETWORK },
	{ "script", 'S', SCRIPTS },
	{ "signal", 0, CONTROL },
	{ "sort-column", 0, DIFF },
	{ "srcline", 0, "lines are always recorded, and replay, report and graph take --srcline" },
	{ "symbols", 0, "'ftr report' lists the functions that ran" },
	{ "task", 0, "it goes with report, graph and info" },
	{ "verbose", 0, MESSAGES },
	{ "watch", 'W', EVENTS },
	{ "with-syms", 0, "names come from the binary or its debug file, when recording" },
	{ 0 },
};

static const char *find(const struct advice *advice, const char *name, size_t length)
{
	while (advice->name && (strncmp(advice->name, name, length) != 0 || advice->name[length]))
		advice++;
	return advice->text;
}

const char *advice_for_command(const char *name)
{
	return find(commands, name, strlen(name));
}

const char *advice_for_option(const char *name, size_t length)
{
	return find(options, name, length);
}

const char *advice_for_letter(char letter)
{
	const struct advice *advice = options;

	while (advice->name && advice->letter != letter)
		advice++;
	return advice->text;
}
