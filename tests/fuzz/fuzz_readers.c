/* Runs trace_open, merge and every view over files that are built from the fuzzer's input. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "commands/commands.h"
#include "every_view.h"
#include "fuzzed_trace.h"
#include "trace/merge/merge.h"

/* One input in this many is merged with its own second half, since that takes longer. */
#define MERGED_SHARE 4

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct memory_file {
	int fd;
	char path[32];
} first, second, merged;

/* Up to three of the options that reading commands share. */
static void choose_options(struct selection_options *wanted, struct cursor *input)
{
	static const char *const options[] = {
		"--depth=1",
		"--depth=2",
		"--depth=3",
		"--demangle=full",
		"--demangle=no",
		"--no-libcall",
		"--compensate",
		"--filter=g",
		"--filter=f|h",
		"--notrace=h",
		"--hide=g",
		"--caller-filter=h",
		"--time-filter=20ns",
		"--time-filter=5us",
		"--size-filter=2",
		"--loc-filter=.*@hide",
		"--time-range=10ns~100ns",
		"--time-range=~8us",
		"--time-range=3us~",
		"--trace=off",
		"--trigger=f@trace_on",
		"--trigger=h@trace_off",
		"--trigger=h@finish",
		"--trigger=g@depth=2",
		"--trigger=f@time=9ns",
		"--trigger=g@trace",
		"--trigger=g@backtrace,color=red",
	};
	const struct option_group groups[] = { SELECTION_GROUPS(wanted), { 0 } };
	char *words[5] = { "replay" };
	int count = 1;

	for (int i = 0; i < 3; i++) {
		size_t choice = take_byte(input) % (2 * COUNT_OF(options));

		if (choice >= COUNT_OF(options))
			words[count++] = (char *)options[choice - COUNT_OF(options)];
	}
	optind = 0;
	options_parse(&replay_command, groups, OPERANDS_NONE, count, words);
}

static void create_file(struct memory_file *file)
{
	file->fd = memfd_create("trace", MFD_CLOEXEC);
	snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", file->fd);
}

/* Whatever it is given, merge refuses it or writes a trace that can be read whole. */
static bool merge_with_half(struct cursor input, bool aggregates)
{
	char *paths[] = { first.path, second.path, NULL };
	struct merge_result result;

	take_part(&input, cursor_left(&input) / 2);
	write_fuzzed_trace(second.fd, input);
	if (ftruncate(merged.fd, 0))
		abort();
	if (!merge_traces(paths, aggregates, merged.fd, merged.path, &result))
		return false;

	AUTO_CLOSE struct trace *trace = trace_open(merged.path);

	/* An aggregate that has lost histograms stays damaged, and says so. */
	if (!trace || !(trace->complete || trace->is_aggregate))
		abort();
	return true;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	/* The files are tiny, and must still be read ahead. */
	least_job_events = 1;
	create_file(&first);
	create_file(&second);
	create_file(&merged);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	uint8_t views = take_byte(&input), styles = take_byte(&input), merging = take_byte(&input);
	const char *path = first.path;
	struct selection_options wanted = { .request.samples = merging / MERGED_SHARE %
							       (SAMPLES_OF_ANY_EVENT + 1) };
	AUTO_SELECTION selection = { 0 };

	choose_options(&wanted, &input);
	write_fuzzed_trace(first.fd, input);
	if (merging % MERGED_SHARE == 1 && merge_with_half(input, merging >= 192))
		path = merged.path;
	if (!open_selection(&selection, path, &wanted))
		return 0;
	show_all(&selection, views, styles);
	export_one(&selection, views, styles);
	return 0;
}
