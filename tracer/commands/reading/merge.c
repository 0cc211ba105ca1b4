#include "trace/merge/merge.h"

#include <sys/stat.h>
#include <unistd.h>

#include "commands/commands.h"
#include "output/replacement.h"

struct merge_options {
	const char *path;
	bool aggregates;
};

static const struct option_spec specs[] = {
	{ "output", 'o', "FILE", "the merged trace, which must not exist yet", set_text,
	  .offset = offsetof(struct merge_options, path) },
	{ "aggregate", 0, NULL, "keep sums for each call path and no timeline", set_flag,
	  .offset = offsetof(struct merge_options, aggregates) },
	{ 0 },
};

static bool check_usage(const char *path, char *const *inputs)
{
	if (!inputs[0])
		return fail("merge needs the traces to join; see 'ftr merge --help'");
	if (!path)
		return fail("merge needs -o FILE, to name the merged trace");
	return strcmp(path, "-") != 0 || fail("a trace cannot go to standard output; name a file");
}

static bool write_merged(const char *path, char *const *inputs, bool aggregates,
			 struct merge_result *result)
{
	struct stat status;

	/* In "-o run.*.ftr" the output would be the first of the inputs. */
	if (!stat(path, &status))
		return fail(
			"%s exists, and merge replaces nothing; remove it, or give -o another name",
			path);

	int fd = replacement_open(path);

	if (fd < 0)
		return false;
	if (!merge_traces(inputs, aggregates, fd, path, result)) {
		close(fd);
		return false;
	}
	return replacement_commit(fd, REPLACEMENT_TRACE) || fail("cannot write %s: %m", path);
}

static int run(int argc, char **argv)
{
	struct merge_options options = { 0 };
	struct common_options common = { 0 };
	const struct option_group groups[] = { { specs, &options },
					       { output_specs, &common },
					       { 0 } };
	char **inputs = options_parse(&merge_command, groups, OPERANDS_ANY, argc, argv);
	const char *path = options.path;
	struct merge_result result = { 0 };

	if (!check_usage(path, inputs))
		exit(STATUS_USAGE);
	if (!write_merged(path, inputs, options.aggregates, &result))
		return EXIT_FAILURE;
	log_message("%s, %s, %s, %s in %s", counted(result.calls, "call").text,
		    counted(result.threads, "thread").text, counted(result.hosts, "host").text,
		    size_text(result.size).text, path);
	return EXIT_SUCCESS;
}

const struct command merge_command = {
	.name = "merge",
	.operands = "TRACE...",
	.summary = "Join the traces of processes that ran at the same time",
	.examples = "  mpirun -n 4 ftr record -d 'run.%q{OMPI_COMM_WORLD_RANK}.ftr' ./app\n"
		    "  ftr merge -o all.ftr run.*.ftr\n"
		    "  ftr report -d all.ftr --group-by process -F solve\n"
		    "  ftr merge --aggregate -o small.ftr large.ftr\n",
	.run = run,
};
