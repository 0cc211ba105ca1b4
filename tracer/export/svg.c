/* The call tree as a flame graph. */
#include <xxhash.h>

#include "export/flame.h"

/* Returns a paint for each function, which the caller frees. A name always has one shade. */
static struct paint *paint_functions(const struct selection *selection)
{
	static const uint8_t hues[HOOK_STYLES] = { [HOOK_LIBRARY] = HUE_LIBRARY,
						   [HOOK_PYTHON] = HUE_PYTHON,
						   [HOOK_BUILTIN] = HUE_PYTHON,
						   [HOOK_SYSCALL] = HUE_SYSCALL };
	const struct names *names = &selection->names;
	AUTO_FREE uint8_t *styles = hook_styles_of(selection);
	struct paint *paints = NEW_ARRAY(struct paint, names->functions.count);

	for (size_t i = 1; i < names->functions.count; i++) {
		const char *name = names->functions.items[i].name;

		paints[i] = (struct paint){ hues[styles[i]] ?: HUE_PROGRAM,
					    (uint8_t)(XXH3_64bits(name, strlen(name)) % SHADES) };
	}
	return paints;
}

static bool export_svg(const struct selection *selection, const struct export_request *request)
{
	const struct names *names = &selection->names;
	AUTO_SUMS sums = { 0 };

	if (!sums_init(&sums, selection, request))
		return false;

	const struct tree *tree = sums.paths.shown;
	AUTO_FREE char **labels = NEW_ARRAY(char *, names->functions.count);
	AUTO_FREE const char **files = NEW_ARRAY(const char *, names->functions.count);
	AUTO_FREE struct paint *by_function = paint_functions(selection);
	AUTO_FREE struct paint *paints = NEW_ARRAY(struct paint, tree->nodes.count);

	for (size_t i = 0; i < names->functions.count; i++) {
		labels[i] = i ? names->functions.items[i].label : "all";
		files[i] = names->functions.items[i].file;
	}
	for (size_t i = 1; i < tree->nodes.count; i++) {
		paints[i] = by_function[tree->nodes.items[i].function];
		if (tree->nodes.items[i].kinds == CALLS_SAMPLED)
			paints[i].hue = HUE_SAMPLED;
	}
	write_flame(&(struct flame){ .title = sums.title,
				     .caveats = &sums.caveats,
				     .legend = { [HUE_PROGRAM] = "function",
						 [HUE_LIBRARY] = "library call",
						 [HUE_SYSCALL] = "system call",
						 [HUE_PYTHON] = "Python",
						 [HUE_SAMPLED] = "sampled" },
				     .tree = tree,
				     .labels = labels,
				     .files = files,
				     .paints = paints,
				     .figures = &tree->metrics,
				     .request = request });
	return true;
}

DEFINE_EXPORT(svg, .patterns = { "*.svg" }, .samples = SAMPLES_OF_TIME,
	      .takes = TREE_OPTIONS " merge-recursion");
