#include "tui/tui.h"

#include "analysis/profile/subject.h"
#include "base/progress.h"
#include "output/output.h"
#include "tui/frame.h"
#include "tui/messages.h"
#include "tui/moves.h"

#define MAX_VISITS 64
#define LONGEST_SOUGHT 255

/* Where a page stood when it was left. The tree and the report may be visited many times. */
struct visit {
	struct page *page;
	uint32_t bookmark;
	size_t top;
};

struct tui {
	const struct selection *selection;
	const source_map *maps;
	struct page *page;
	struct page *tree, *report; /* of everything; each is made when first asked for */
	VECTOR(struct visit) visits;
	char sought[LONGEST_SOUGHT + 1];
	char typed[LONGEST_SOUGHT + 1];
	bool is_typing, is_done;
	char *message;
};

static void show(struct tui *tui)
{
	frame_show(tui->page,
		   &(struct frame_texts){ .sought = tui->is_typing ? tui->typed : tui->sought,
					  .typed = tui->is_typing ? tui->typed : NULL,
					  .message = tui->message });
}

static void show_busy(void)
{
	frame_show_progress("Reading the trace...");
}

/* Unlike a logged message, this is not kept for the summary. */
PRINTF_LIKE(2) static void remark(struct tui *tui, const char *format, ...)
{
	AUTO_FORMATTED(text, format);
	free(tui->message);
	tui->message = text_copy(text);
}

static void drop(struct tui *tui, struct page *page)
{
	if (page != tui->tree && page != tui->report)
		page_destroy(page);
}

/* Does nothing if the page could not be made. */
static bool enter(struct tui *tui, struct page *page)
{
	struct page *left = tui->page;

	if (!page)
		return false;
	tui->page = page;
	if (!left)
		return true;
	if (tui->visits.count == MAX_VISITS) {
		drop(tui, tui->visits.items->page);
		memmove(tui->visits.items, tui->visits.items + 1,
			--tui->visits.count * sizeof(struct visit));
	}
	vector_push(&tui->visits,
		    (struct visit){ left,
				    left->kind->bookmark ? left->kind->bookmark(left) :
							   page_chosen(left),
				    left->top });
	return true;
}

static void go_back(struct tui *tui)
{
	if (!tui->visits.count) {
		remark(tui, "This is the first view; q quits");
		return;
	}

	struct visit visit = tui->visits.items[--tui->visits.count];

	drop(tui, tui->page);
	tui->page = visit.page;
	tui->page->top = visit.top;
	if (tui->page->kind->go_to)
		tui->page->kind->go_to(tui->page, visit.bookmark);
	else if (tui->page->kind->choose)
		tui->page->kind->choose(tui->page, visit.bookmark);
}

static struct page *make_tree(struct tui *tui, struct tree_shape shape)
{
	bool is_whole = !shape.function && !shape.is_reversed && !shape.is_merged;

	if (is_whole && tui->tree)
		return tui->tree;
	show_busy();

	struct page *page = tree_page_create(tui->selection, shape, frame_rows(NULL));

	if (is_whole)
		tui->tree = page;
	return page;
}

static struct page *make_report(struct tui *tui)
{
	if (!tui->report) {
		show_busy();
		tui->report = report_page_create(tui->selection);
	}
	return tui->report;
}

/* The function may be 0. */
static void enter_at(struct tui *tui, struct page *page, uint32_t function)
{
	if (page && (page == tui->page || enter(tui, page)) && function &&
	    !page->kind->choose(page, function))
		remark(tui, "'%s' is not in this view", page_function(page, function)->label);
}

static struct tree_shape current_shape(const struct tui *tui)
{
	return tui->page->tab == TAB_TREE ? tree_page_shape(tui->page) : (struct tree_shape){ 0 };
}

static void toggle_merging(struct tui *tui)
{
	struct tree_shape shape = current_shape(tui);

	shape.is_merged = !shape.is_merged;
	enter_at(tui, make_tree(tui, shape), page_chosen(tui->page));
}

/* A summary, or the help, passes on the function of the page that it was opened from. */
static uint32_t chosen_function(const struct tui *tui)
{
	const struct page *page = tui->page;

	for (size_t i = tui->visits.count; i && page->tab >= TAB_SUMMARY;)
		page = tui->visits.items[--i].page;
	return page->tab == TAB_SOURCE ? page->subject : page_chosen(page);
}

static void enter_function_view(struct tui *tui, int key, uint32_t function)
{
	bool is_callers = key == '3' || key == 'w';

	if (!function) {
		remark(tui, "Move the cursor to a function first");
		return;
	}
	show_busy();
	/* Only samples know of it, so it has paths but no call sites. */
	if (is_callers && !page_function(tui->page, function)->is_called)
		key = 'b';
	if (key == 'g' || key == 'b')
		enter(tui, make_tree(tui, (struct tree_shape){ function, key == 'b',
							       current_shape(tui).is_merged }));
	else if (is_callers)
		enter(tui, callers_page_create(tui->selection, function));
	else
		enter(tui, source_page_create(tui->selection, function, tui->maps, key == 'd'));
}

static void follow_row(struct tui *tui)
{
	const struct page *page = tui->page;
	uint32_t function = page->count ? page->kind->function_at(page, page->cursor) : 0;

	if (function)
		enter_function_view(tui, page->tab == TAB_SOURCE ? 'a' : 'w', function);
}

static bool press_for_view(struct tui *tui, int key)
{
	switch (key) {
	case '1':
	case 't':
	case 'G':
		enter_at(tui, make_tree(tui, (struct tree_shape){ 0 }),
			 key == 'G' ? 0 : chosen_function(tui));
		break;
	case '2':
	case 'r':
	case 'R':
		enter_at(tui, make_report(tui), key == 'R' ? 0 : chosen_function(tui));
		break;
	case 'B':
		enter(tui,
		      make_tree(tui, (struct tree_shape){ 0, true, current_shape(tui).is_merged }));
		break;
	case '3':
	case 'w':
	case '4':
	case 'a':
	case 'd':
	case 'g':
	case 'b':
		enter_function_view(tui, key, chosen_function(tui));
		break;
	case PRESS_ENTER:
		follow_row(tui);
		break;
	case 'm':
		if (tui->page->tab == TAB_TREE)
			toggle_merging(tui);
		break;
	case '5':
	case 'I':
	case 'v':
		if (tui->page->tab != TAB_SUMMARY)
			enter(tui, summary_page_create(tui->selection));
		break;
	case '?':
		if (tui->page->tab == TAB_NONE)
			go_back(tui);
		else
			enter(tui, help_page_create(tui->selection));
		break;
	default:
		return false;
	}
	return true;
}

static void search(struct tui *tui, bool backwards)
{
	if (!*tui->sought)
		remark(tui, "Nothing is being sought; / starts a search");
	else if (!page_search(tui->page, tui->sought, backwards))
		remark(tui, "No match for '%s'", tui->sought);
}

static void press_to_type(struct tui *tui, int key)
{
	size_t length = strlen(tui->typed);

	if (key == PRESS_ENTER) {
		if (length)
			memcpy(tui->sought, tui->typed, length + 1);
		search(tui, false);
	}
	if (key == PRESS_ENTER || key == PRESS_ESCAPE || (key == PRESS_BACKSPACE && !length)) {
		tui->is_typing = false;
	} else if (key == PRESS_BACKSPACE) {
		while (--length && is_continuation_byte(tui->typed[length]))
			continue;
	} else if (key == PRESS_CONTROL('u')) {
		length = 0;
	} else if (key >= ' ' && key < PRESS_UP && length < LONGEST_SOUGHT) {
		tui->typed[length++] = (char)key;
	}
	tui->typed[tui->is_typing ? length : 0] = '\0';
}

static void press(struct tui *tui, int key)
{
	struct page *page = tui->page;

	if (tui->is_typing)
		press_to_type(tui, key);
	else if (key == '/')
		tui->is_typing = true;
	else if (key == '>' || (key == 'n' && (*tui->sought || page->tab != TAB_TREE)))
		search(tui, false);
	else if (key == '<' || key == 'N' || key == 'P')
		search(tui, true);
	else if (key == PRESS_ESCAPE && *tui->sought)
		*tui->sought = '\0';
	else if (key == PRESS_ESCAPE || key == PRESS_BACKSPACE ||
		 (key == 'q' && page->tab == TAB_NONE))
		go_back(tui);
	else if (key == 'q')
		tui->is_done = true;
	else if (!page->kind->press(page, key) && !press_for_view(tui, key))
		press_to_move(page, key);
}

static void interact(struct tui *tui)
{
	if (!tui->selection->threads.count || (tui->page == tui->tree && tui->page->count == 1))
		remark(tui, "There are no calls to show; 5 gives the summary");
	while (!tui->is_done) {
		AUTO_FREE char *logged = messages_take();

		progress_end();
		if (logged)
			remark(tui, "%s", logged);
		show(tui);

		int key = terminal_press();

		if (key == PRESS_HANG_UP)
			break;
		if (key != PRESS_NOTHING) {
			remark(tui, "%s", "");
			press(tui, key);
		}
	}
}

static void tui_deinit(struct tui *tui)
{
	progress_end();
	progress_set_display(NULL);
	vector_each(visit, &tui->visits)
		drop(tui, visit->page);
	vector_deinit(&tui->visits);
	drop(tui, tui->page);
	page_destroy(tui->tree);
	page_destroy(tui->report);
	free(tui->message);
}

/* If several functions have the name, this finds the first. */
static bool find_function(const struct selection *selection, const char *name, uint32_t *function)
{
	for (*function = 1; *function < selection->names.functions.count; ++*function)
		if (function_is_called(&selection->names.functions.items[*function], name))
			return true;
	return subject_refuse(selection, name);
}

bool tui_run(const struct selection *selection, const char *function, const source_map *maps)
{
	CLEANUP(tui_deinit) struct tui tui = { .selection = selection, .maps = maps };
	struct tree_shape shape = { 0 };

	progress_end();
	if ((function && !find_function(selection, function, &shape.function)) ||
	    !terminal_open(output.color))
		return false;
	progress_set_display(frame_show_progress);
	if (!enter(&tui, make_tree(&tui, shape))) {
		if (function)
			return false;
		/* A tree can be too large where a table is not. */
		enter(&tui, make_report(&tui));
	}
	interact(&tui);
	return true;
}
