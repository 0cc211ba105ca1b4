#include "view/page/page.h"

#include <sys/param.h>

#include "base/embed.h"
#include "view/report_calls.h"

/* Together, about 10 MB at most. */
#define MAX_PATHS 40000
#define MAX_REVERSED_PATHS 20000
#define MAX_SPANS 100000
#define MAX_EXAMPLES 15000

/* The fields of self time, from its average on. */
#define LATER_SELF_FIELDS ((1ULL << 2 * REPORT_SELF) - SELF_FIELD(AVG))

/*
 * The page has every field of a report but these. It works out shares by itself, and of self time
 * it shows only the time, its spread and its error.
 */
#define UNSHOWN_FIELDS                                                                     \
	(TWIN_FIELDS(PERCENT) | FIELD(RUNNING_PERCENT) | FIELD(CALLS_PERCENT) |            \
	 FIELD(COUNT_PERCENT) | LATER_SELF_FIELDS | FIELD(TOTAL_STDV) | FIELD(TOTAL_CPU) | \
	 FIELD(CALLS_SPREAD) | FIELD(INLINED) | FIELD(SIZE) | FIELD(NAME))

EMBED(page_html, "tracer/view/page/page.html");
EMBED(page_css, "tracer/view/page/page.css");

EMBED(page_search, "tracer/view/search.js");

/* Each script comes after those that it imports. */
/* clang-format off */
#define SCRIPTS(X) \
	X(units) X(dom) X(model) X(location) X(resize) X(state) X(summary) X(flame) X(timeline) \
	X(paint) X(chart) X(controls) X(table) X(source) X(details) X(main)
/* clang-format on */
#define EMBED_SCRIPT(name) EMBED(page_##name, "tracer/view/page/" #name ".js");
#define PRINT_SCRIPT(name) print_module(page_##name);

SCRIPTS(EMBED_SCRIPT)

/*
 * The medians of a derived tree need each run's own. Otherwise it comes from the top-down tree,
 * which saves a reading, and keeps --depth what it is in the table: the depth of the calls.
 */
static bool derive(struct web_page *page, enum flame_kind kind)
{
	const struct paths *top_down = &page->flames[FLAME_TOP_DOWN].paths;
	const struct paths_request request = { .merges_recursion = kind == FLAME_MERGED,
					       .reverses = kind == FLAME_BOTTOM_UP,
					       .max_nodes = MAX_REVERSED_PATHS };

	if (top_down->runs.count > 1 && page->selection->depth == DEPTH_UNLIMITED)
		return paths_init(&page->flames[kind].paths, page->selection, &request);
	return paths_init_from(&page->flames[kind].paths, top_down, &request);
}

static bool init_flames(struct web_page *page)
{
	if (!paths_init(&page->flames[FLAME_TOP_DOWN].paths, page->selection,
			&(struct paths_request){ 0 }) ||
	    !derive(page, FLAME_MERGED) || !derive(page, FLAME_BOTTOM_UP))
		return false;
	for (struct page_flame *flame = page->flames; flame < page->flames + FLAME_KINDS; flame++)
		flame->threshold = MAX(tree_cut_for(flame->paths.shown, MAX_PATHS),
				       paths_least_cut(&flame->paths));
	return true;
}

bool web_page_init(struct web_page *page, const struct selection *selection,
		   const struct report_style *usual, const struct listings *listings)
{
	size_t functions = selection->names.functions.count;
	AUTO_FREE bool *all = NEW_ARRAY(bool, functions);

	*page = (struct web_page){
		selection,
		usual,
		listings,
		.style = { .group_by = GROUP_BY_FUNCTION,
			   .fields = report_fields_for(GROUP_BY_FUNCTION) & ~UNSHOWN_FIELDS &
				     ~report_fields_lacking(selection),
			   .keys = { REPORT_TOTAL },
			   .key_count = 1 },
	};
	if (!init_flames(page) || !report_init(&page->report, selection, &page->style))
		return false;
	for (size_t i = 1; i < functions; i++)
		all[i] = true;
	examples_init(&page->examples, selection, &page->report.summary, MAX_HISTOGRAM_BINS,
		      MAX_EXAMPLES);
	spans_init(&page->spans, selection, MAX_SPANS);
	return call_edges_init(&page->edges, selection, all, false);
}

void web_page_deinit(struct web_page *page)
{
	examples_deinit(&page->examples);
	spans_deinit(&page->spans);
	call_edges_deinit(&page->edges);
	report_deinit(&page->report);
	for (int kind = 0; kind < FLAME_KINDS; kind++)
		paths_deinit(&page->flames[kind].paths);
}

/* Returns what follows the mark. */
static const char *print_until(const char *text, const char *mark)
{
	const char *found = must((char *)strstr(text, mark));

	out_bytes(text, (size_t)(found - text));
	return found + strlen(mark);
}

/* A page can import no files, so the modules are joined into one, without their imports. */
static void print_module(const char *text)
{
	for (const char *import; (import = strstr(text, "\nimport "));) {
		out_bytes(text, (size_t)(import - text));
		text = strchrnul(import, ';') + 1;
	}
	out_text(text);
}

void print_web_page(const struct web_page *page)
{
	const char *rest = print_until(page_html, "<!-- style -->");

	out_format("<style>\n%s</style>", page_css);
	rest = print_until(rest, "<!-- scripts -->");
	out_text("<script id=\"data\" type=\"application/json\">\n");
	print_web_page_data(page);
	out_text("</script>\n<script type=\"module\">\n");
	print_module(page_search);
	SCRIPTS(PRINT_SCRIPT)
	out_text("</script>");
	out_text(rest);
}
