#include "commands/reading/report_syscalls.h"

#include "view/report_syscalls.h"

static const struct choice keys[] = {
	{ "total", SYSCALL_TIME },    { "calls", SYSCALL_CALLS },  { "call", SYSCALL_CALLS },
	{ "errors", SYSCALL_ERRORS }, { "name", SYSCALL_FIGURES }, { 0 },
};

int run_report_syscalls(const struct common_options *common, struct selection_options *wanted,
			enum output_format format, const char *sort, uint64_t top)
{
	AUTO_SELECTION selection = { 0 };
	CLEANUP(syscall_table_deinit) struct syscall_table table = { 0 };
	int key = SYSCALL_TIME;

	if (sort && !choose("sort", keys, sort, strlen(sort), &key))
		exit(STATUS_USAGE);
	if (!open_selection(&selection, data_path(common), wanted) ||
	    !require(&selection, CAP_TIMELINE | CAP_SYSCALLS, "--group-by syscall"))
		return EXIT_FAILURE;
	syscall_table_init(&table, &selection);
	syscall_table_sort(&table, key);
	output_open(!common->no_pager, common->color);
	print_syscalls(&selection, &table, format, top);
	return finish_output();
}
