/* The pages that are printed as text: annotated source, the summary and the help. */
#include "tui/messages.h"
#include "tui/text_page.h"
#include "view/annotate.h"
#include "view/heading.h"
#include "view/info.h"

struct page *source_page_create(const struct selection *selection, uint32_t function,
				const source_map *maps, bool disassembles)
{
	const char *label = selection->names.functions.items[function].label;
	struct listing_request request = { .function = label, .maps = *maps };
	struct annotate_style style = { .disassembles = disassembles,
					.all = true,
					.is_bare = true };
	CLEANUP(listings_deinit) struct listings listings = { 0 };
	struct transcript transcript;

	if (!listings_init(&listings, selection, &request))
		return NULL;
	/* The page opens at its hottest line, where its own remarks may be out of sight. */
	vector_each(listing, &listings.all) {
		vector_each(file, &listing->files) {
			AUTO_FREE char *remark = listed_file_remark(listing, file);

			if (remark)
				log_message("%s", remark);
		}
	}
	transcript_begin(&transcript, true);
	print_listings(&listings, &style);
	transcript_end();
	return text_page_create(
		(struct page){ .tab = TAB_SOURCE,
			       .selection = selection,
			       .subject = function,
			       .title = text_format(
				       "%s of %s", disassembles ? "Instructions" : "Source", label),
			       .hints = "H next hottest  Enter follow  d instructions  a source" },
		&transcript, false);
}

static void print_section(const char *title)
{
	out_format(STYLE_BOLD "\033[36m%s" STYLE_PLAIN "\n", title);
}

struct page *summary_page_create(const struct selection *selection)
{
	struct transcript transcript;

	transcript_begin(&transcript, false);
	print_section("About the figures");
	AUTO_FREE char *command = text_command(selection->trace->run->command);

	out_line("# Command: %s", command);
	print_caveats(selection, CAVEAT_UNUSED_SAMPLES);
	if (messages_taken()->count) {
		out_text("\n");
		print_section("Messages");
	}
	vector_each(message, messages_taken())
		out_format("%s\n", *message);
	out_text("\n");
	print_section("The recording");
	print_info(selection, FORMAT_TEXT);
	transcript_end();
	return text_page_create(
		(struct page){ .tab = TAB_SUMMARY,
			       .selection = selection,
			       .title = text_format("Summary of %s", selection->trace->path),
			       .hints = "Backspace back" },
		&transcript, true);
}

/* A row with no keys is a heading. */
static const char *const help[][2] = {
	{ NULL, "Views, of the function at the cursor" },
	{ "1 t   2 r", "the call tree, or the report, at that function" },
	{ "3 w", "who calls it, and what it calls" },
	{ "4 a   d", "its annotated source, or its instructions" },
	{ "g   b", "the tree under it, or the paths that reach it (bottom-up)" },
	{ "G   R   B", "the tree, the report, or the bottom-up tree of all functions" },
	{ "5 I v", "the summary, with warnings and messages" },
	{ "Backspace Esc", "back to the view before" },
	{ "q", "quit" },
	{ NULL, "The tree" },
	{ "Enter Space", "fold or unfold" },
	{ "H *", "expand the hottest path" },
	{ "Right   l", "unfold, then go to the first child; go to the hottest child" },
	{ "Left h   u", "fold, then go to the parent; go to the parent" },
	{ "n   p", "next or previous sibling (n, while nothing is sought)" },
	{ "e   c   E   C", "unfold or fold the children; or all that is under it" },
	{ "s   S   m", "next or previous order; merge recursion, or stop merging" },
	{ NULL, "The report, callers and source" },
	{ "s   S   f", "next or previous order; other columns in the report" },
	{ "Enter", "go on to the function on that row" },
	{ "H *", "the next hottest line of source" },
	{ NULL, "Moving" },
	{ "Down j   Up k", "one row" },
	{ "PgDn   PgUp", "one screen; also Ctrl-F and Ctrl-B, or half with Ctrl-D, Ctrl-U" },
	{ "Home   End", "the first or last row" },
	{ "[   ]", "sideways; outside the tree also Left, Right, h and l" },
	{ "z   Ctrl-L", "centre the cursor's row; draw the screen again" },
	{ NULL, "Searching" },
	{ "/", "find text, in folded rows too; case counts if it has a capital" },
	{ "n >   N < P", "next or previous match" },
	{ "Esc", "stop seeking" },
};

struct page *help_page_create(const struct selection *selection)
{
	struct transcript transcript;

	transcript_begin(&transcript, false);
	for (size_t i = 0; i < COUNT_OF(help); i++) {
		if (help[i][0])
			out_format(" " STYLE_BOLD "%-14s" STYLE_PLAIN " %s\n", help[i][0],
				   help[i][1]);
		else
			print_section(help[i][1]);
	}
	transcript_end();
	return text_page_create((struct page){ .tab = TAB_NONE,
					       .selection = selection,
					       .title = text_copy("Keys"),
					       .hints = "Space more  q back" },
				&transcript, true);
}
