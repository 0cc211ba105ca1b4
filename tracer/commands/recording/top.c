#include "tui/top.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/temporary.h"
#include "base/text.h"
#include "commands/commands.h"
#include "tui/terminal.h"
#include "view/heading.h"

#define DEFAULT_ROWS 20
#define MIN_INTERVAL_NS (10 * NS_PER_MS)

static bool set_interval(void *field, const char *text, const struct option_spec *spec)
{
	return (duration_parse(text, NS_PER_SECOND, field) &&
		*(uint64_t *)field >= MIN_INTERVAL_NS) ||
	       fail("bad value '%s' for --%s; give a time of at least 10ms, as in 2s", text,
		    spec->name);
}

static const struct choice orders[] = {
	{ "self", MONITOR_BY_SELF },
	{ "total", MONITOR_BY_TOTAL },
	{ "calls", MONITOR_BY_CALLS },
	{ "name", MONITOR_BY_NAME },
	{ 0 },
};

static const struct option_spec specs[] = {
	{ "interval", 'i', "TIME", "the refresh interval (default 1s)", set_interval,
	  .offset = offsetof(struct top_request, interval) },
	{ "count", 'n', "N", "end after N intervals", set_count,
	  .offset = offsetof(struct top_request, count) },
	{ "sort", 's', "KEY", "self (the default), total, calls or name", set_choice,
	  .offset = offsetof(struct top_request, order), .choices = orders },
	{ "top", 0, "N", "show N functions (default: 20 when piped,\nand all in JSON)", set_count,
	  .offset = offsetof(struct top_request, rows) },
	{ 0 },
};

static const struct option_spec attach_specs[] = {
	{ "python", 0, NULL, "attach, and trace Python's functions", set_flag,
	  .offset = offsetof(struct record_request, python) },
	{ 0 },
};

static void print_text(const struct monitor *monitor, size_t count)
{
	AUTO_FREE char *summary = monitor_summary(monitor);

	out_format("# %s\n" TOP_TITLES "Function\n", summary);
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *figures = top_figures(monitor, &monitor->rows.items[i]);

		out_text(figures);
		out_printable(monitor->rows.items[i].name);
		out_text(monitor->rows.items[i].is_counted ? TOP_COUNTED "\n" : "\n");
	}
	out_text("\n");
}

static void print_json(const struct monitor *monitor, size_t count)
{
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	json_number(&json, "time_ns", monitor->end);
	json_number(&json, "interval_ns", monitor->length);
	json_string(&json, "tracing", monitor_state_name(monitor));
	json_number(&json, "threads", monitor->threads);
	json_number(&json, "calls", monitor->calls);
	json_open(&json, "functions", '[');
	for (const struct monitor_row *row = monitor->rows.items; count--; row++) {
		json_open(&json, NULL, '{');
		json_string(&json, "name", row->name);
		json_bool(&json, "counted", row->is_counted);
		json_number(&json, "calls", row->calls);
		json_decimal(&json, "calls_per_second", monitor_per_second(monitor, row->calls));
		json_number(&json, "self_ns", row->self);
		json_number(&json, "total_ns", row->total);
		json_percent(&json, "self_percent", row->self, monitor->time);
		json_percent(&json, "total_percent", MIN(row->total, monitor->time), monitor->time);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}

/* False if the link ends first. */
static bool print_intervals(struct monitor *monitor, const struct top_request *request,
			    bool is_json)
{
	const struct timespec interval = { (time_t)(request->interval / NS_PER_SECOND),
					   (long)(request->interval % NS_PER_SECOND) };
	const size_t max_rows = request->rows ?: is_json ? SIZE_MAX : DEFAULT_ROWS;

	for (uint64_t taken = 0; !output.closed && taken < (request->count ?: UINT64_MAX);
	     taken++) {
		/* The recorder's end cuts this short. */
		ppoll(&(struct pollfd){ monitor->link.fd, POLLIN, 0 }, 1, &interval, NULL);
		if (!monitor_refresh(monitor))
			return false;
		monitor_sort(monitor, request->order);
		(is_json ? print_json : print_text)(monitor, MIN(max_rows, monitor->rows.count));
		output_flush();
	}
	return true;
}

static int show(pid_t pid, const struct top_request *request, enum output_format format)
{
	const bool has_screen =
		format == FORMAT_TEXT && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
	CLEANUP(monitor_deinit) struct monitor monitor = { 0 };

	if (!link_open(&monitor.link, pid) ||
	    (has_screen && (!terminal_check() || !terminal_open(output.color))))
		return EXIT_FAILURE;

	bool is_linked = monitor_refresh(&monitor) &&
			 (has_screen ? top_show(&monitor, *request) :
				       print_intervals(&monitor, request, format == FORMAT_JSON));

	terminal_close();
	if (!is_linked)
		log_message("%s", monitor.link.trouble ?: "the recording has ended");
	return finish_output() ?: monitor.link.trouble ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* A child records, and keeps nothing. It detaches when we end, however we do. */
static int attach_and_show(struct record_request *recording, const struct top_request *request,
			   enum output_format format)
{
	struct record_result result;
	int ready[2];
	char byte;
	const pid_t child = pipe2(ready, O_CLOEXEC) ? -1 : fork();

	if (child < 0) {
		log_message("cannot start a recorder: %m");
		return EXIT_FAILURE;
	}
	if (!child) {
		signal(SIGTERM, SIG_DFL);
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		recording->ready_fd = ready[1];
		recording->path = temporary_create("top");
		if (recording->path) {
			record_program(recording, &result);
			unlink(recording->path);
		}
		_exit(EXIT_SUCCESS);
	}
	close(ready[1]);

	const int status =
		read(ready[0], &byte, 1) == 1 ? show(child, request, format) : EXIT_FAILURE;

	close(ready[0]);
	kill(child, SIGTERM);
	waitpid(child, NULL, 0);
	return status;
}

static int run(int argc, char **argv)
{
	struct top_request request = { .interval = NS_PER_SECOND };
	CLEANUP(record_request_deinit)
	struct record_request recording = { 0 };
	struct chosen chosen = { 0 };
	enum output_format format = FORMAT_TEXT;
	struct common_options common = { 0 };
	const struct option_group groups[] = {
		{ specs, &request },	      { patch_specs, &chosen },
		{ budget_specs, &recording }, { attach_specs, &recording },
		{ match_specs, &chosen },     { format_specs, &format },
		{ output_specs, &common },    { 0 },
	};
	const char *operand = options_parse(&top_command, groups, OPERANDS_OPTIONAL, argc, argv)[0];

	if (!operand)
		log_message("top needs a process id");
	if (!operand || !link_parse_pid(operand, &recording.pid))
		return STATUS_USAGE;
	complete_record_request(&recording, &chosen);
	recording.aggregates = true;
	output_open(false, common.color);
	if (record_request_needs_runtime(&recording) && !link_finds_recorder(recording.pid))
		return attach_and_show(&recording, &request, format);
	if (*recording.filters)
		log_message(
			"%s has no effect: it is for attaching to a process that is not being recorded",
			recording.filters[0]);
	return show(recording.pid, &request, format);
}

const struct command top_command = {
	.name = "top",
	.operands = "PID",
	.summary = "Show the hottest functions of a running process, refreshed live",
	.examples = "  ftr top -P . $(pidof -s server)\n"
		    "  ftr top -i 5s -n 12 --sort calls 4321 > minute.txt\n",
	.run = run,
};
