/* The call tree as a flame graph. */
#include <xxhash.h>

#include "base/text.h"
#include "export/flame.h"

/* By function. A name has the same shade in every graph. The caller frees them. */
static struct paint *paint_functions(const struct selection *selection)
{
	static const uint8_t hues[HOOK_STYLES] = { [HOOK_LIBRARY] = HUE_LIBRARY,
						   [HOOK_PYTHON] = HUE_PYTHON,
						   [HOOK_SYSCALL] = HUE_SYSCALL };
	const struct names *names = &selection->names;
	struct paint *paints = NEW_ARRAY(struct paint, names->functions.count);

	for (size_t site = 1; site < selection->trace->sites.count; site++) {
		uint64_t style = selection->trace->sites.items[site].style;

		paints[names->by_site[site]].hue =
			(style < HOOK_STYLES ? hues[style] : 0) ?: HUE_PROGRAM;
	}
	for (size_t i = 1; i < names->functions.count; i++) {
		const char *name = names->functions.items[i].name;

		paints[i].shade = (uint8_t)(XXH3_64bits(name, strlen(name)) % SHADES);
	}
	return paints;
}

static bool export_svg(struct selection *selection, const struct export_request *request)
{
	const struct names *names = &selection->names;
	AUTO_PATHS paths;

	if (!sums_init_paths(&paths, selection, request))
		return false;

	const struct tree *tree = paths.shown;
	AUTO_FREE char *title = command_title(selection->trace);
	AUTO_FREE char **labels = NEW_ARRAY(char *, names->functions.count);
	AUTO_FREE struct paint *by_function = paint_functions(selection);
	AUTO_FREE struct paint *paints = NEW_ARRAY(struct paint, tree->nodes.count);
	AUTO_CAVEATS caveats = { 0 };

	for (size_t i = 0; i < names->functions.count; i++)
		labels[i] = i ? names->functions.items[i].label : "all";
	for (size_t i = 1; i < tree->nodes.count; i++) {
		paints[i] = by_function[tree->nodes.items[i].function];
		if (tree->nodes.items[i].kinds == CALLS_SAMPLED)
			paints[i].hue = HUE_SAMPLED;
	}
	add_caveats_of_sums(&caveats, selection, request, paths.runs);
	write_flame(&(struct flame){ .title = title,
				     .caveats = &caveats,
				     .legend = { [HUE_PROGRAM] = "function",
						 [HUE_LIBRARY] = "library call",
						 [HUE_SYSCALL] = "system call",
						 [HUE_PYTHON] = "Python",
						 [HUE_SAMPLED] = "sampled" },
				     .tree = tree,
				     .labels = labels,
				     .paints = paints,
				     .figures = tree->nodes.items,
				     .request = request });
	return true;
}

const struct export_format svg_export = {
	.name = "svg",
	.write = export_svg,
	.patterns = { "*.svg" },
	.takes = TREE_OPTIONS " merge-recursion",
};
