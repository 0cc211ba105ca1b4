/* What stands before the text of each line of a replay: its columns and its indentation. */
#pragma once

#include "output/output.h"
#include "view/replay.h"

#define NO_DURATION UINT64_MAX

struct margin_thread {
	char tid[24];
	size_t tid_length;
	char **names; /* all that it had, in order */
	struct number_list renamed_at; /* when each but the last ended */
	uint64_t last_time; /* plus one; 0 before its first line */
	bool has_column;
	size_t column; /* in levels of indentation */
};

struct margin {
	const struct selection *selection;
	struct replay_style style;
	char **modules;
	struct margin_thread *threads; /* as in selection.threads */
	const struct margin_thread *last_thread;
	size_t next_column;
	/* With only the usual fields: the last thread's margin with no duration, at any depth. */
	char *blank;
	size_t blank_length; /* at depth 0 */
};

struct replay_line {
	struct margin_thread *thread;
	uint32_t site;
	uint64_t time, duration;
	size_t depth; /* how many calls enclose it */
};

void margin_init(struct margin *margin, const struct selection *selection,
		 const struct replay_style *style);
void margin_deinit(struct margin *margin);

void print_margin_titles(const struct margin *margin);

/* The rare parts of print_margin. */
void print_margin_fields(struct margin *margin, const struct replay_line *line);
void margin_change_thread(struct margin *margin, struct margin_thread *thread);

__attribute__((always_inline)) static inline void print_margin(struct margin *margin,
							       const struct replay_line *line)
{
	const bool has_duration =
		line->duration != NO_DURATION && margin->style.fields & 1U << REPLAY_DURATION;

	if (unlikely(line->thread != margin->last_thread))
		margin_change_thread(margin, line->thread);
	if (unlikely(!margin->blank || line->depth >= MAX_INDENTED_LEVELS ||
		     (has_duration && output.color))) {
		print_margin_fields(margin, line);
		return;
	}

	const size_t length = margin->blank_length + 2 * line->depth;
	char *start = memcpy(out_claim(length), margin->blank, length);

	if (has_duration)
		duration_write(start + 1, line->duration);
}
