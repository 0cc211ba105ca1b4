#include "analysis/read/grouping.h"

#include "base/text.h"

struct member {
	char *path;
	uint32_t function;
};

static char *module_of(const struct logical_function *function)
{
	return text_copy(function->module);
}

static char *file_of(const struct logical_function *function)
{
	return text_copy(function->file);
}

static char *directory_of(const struct logical_function *function)
{
	int length = (int)(text_basename(function->file) - function->file);

	return text_format("%.*s", length > 1 ? length - 1 : length, function->file);
}

static const struct kind {
	const char *noun, *plural;
	char *(*path_of)(const struct logical_function *function);
} kinds[] = {
	[GROUP_BY_FUNCTION] = { "function", "functions", NULL },
	[GROUP_BY_MODULE] = { "module", "modules", module_of },
	[GROUP_BY_FILE] = { "file", "files", file_of },
	[GROUP_BY_DIRECTORY] = { "directory", "directories", directory_of },
	[GROUP_BY_THREAD] = { "thread", "threads", NULL },
	[GROUP_BY_PROCESS] = { "process", "processes", NULL },
	[GROUP_BY_LINE] = { "line", "lines", NULL },
	[GROUP_BY_COROUTINE] = { "coroutine", "coroutines", NULL },
	[GROUP_BY_IMPORT] = { "import", "imports", NULL },
	[GROUP_BY_VALUE] = { "function", "functions", NULL },
};

const char *group_plural(enum group_by by)
{
	return kinds[by].plural;
}

const char *group_noun(enum group_by by)
{
	return kinds[by].noun;
}

static const char *name_of(const char *path)
{
	if (!*path)
		return "<unknown>";
	return *text_basename(path) ? text_basename(path) : path;
}

static int by_name_then_path(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return strcmp(name_of(a->path), name_of(b->path)) ?: strcmp(a->path, b->path);
}

static bool has_namesake(const struct grouping *grouping, size_t i)
{
	const struct group *groups = grouping->groups.items;

	return (i > 1 && !strcmp(groups[i].name, groups[i - 1].name)) ||
	       (i + 1 < grouping->groups.count && !strcmp(groups[i].name, groups[i + 1].name));
}

static void label_group(struct group *group, bool qualified)
{
	int folder = (int)(text_basename(group->path) - group->path);
	AUTO_FREE char *label = NULL;

	if (qualified && folder)
		label = text_format("%s (%.*s)", group->name, folder > 1 ? folder - 1 : folder,
				    group->path);
	group->label = text_printable(label ?: group->name);
}

void grouping_init(struct grouping *grouping, const struct names *names, enum group_by by)
{
	AUTO_FREE VECTOR(struct member) members = { 0 };

	*grouping = (struct grouping){ .by_function = NEW_ARRAY(uint32_t, names->functions.count) };
	for (uint32_t i = 1; i < names->functions.count; i++) {
		char *path = i == names->tracer ? text_copy(TRACER_NAME) :
						  kinds[by].path_of(&names->functions.items[i]);

		vector_push(&members, (struct member){ path, i });
	}
	vector_sort(&members, by_name_then_path);
	vector_push(&grouping->groups, (struct group){ .name = "" });
	vector_each(member, &members) {
		const char *last = vector_last(&grouping->groups).path;

		if (last && !strcmp(last, member->path))
			free(member->path);
		else
			vector_push(&grouping->groups,
				    (struct group){ member->path, name_of(member->path), NULL });
		grouping->by_function[member->function] = (uint32_t)grouping->groups.count - 1;
	}
	for (size_t i = 1; i < grouping->groups.count; i++)
		label_group(&grouping->groups.items[i], has_namesake(grouping, i));
}

void grouping_deinit(struct grouping *grouping)
{
	vector_each(group, &grouping->groups) {
		free(group->path);
		free(group->label);
	}
	vector_deinit(&grouping->groups);
	free(grouping->by_function);
}
