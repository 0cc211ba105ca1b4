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
void margin_change_thread(struct margin *margin, struct margin_thread *thread);
void print_rare_field(struct margin *margin, enum replay_field field,
		      const struct replay_line *line);
void print_great_depth(const struct replay_line *line);

static inline void print_optional_duration(uint64_t ns)
{
	if (ns == NO_DURATION)
		memset(out_claim(DURATION_WIDTH), ' ', DURATION_WIDTH);
	else
		out_duration(ns);
}

__attribute__((always_inline)) static inline void print_margin(struct margin *margin,
							       const struct replay_line *line)
{
	if (unlikely(line->thread != margin->last_thread))
		margin_change_thread(margin, line->thread);
	for (uint32_t fields = margin->style.fields; fields; fields &= fields - 1) {
		enum replay_field field = __builtin_ctz(fields);

		out_text(" ");
		if (field == REPLAY_DURATION)
			print_optional_duration(line->duration);
		else if (field == REPLAY_TID)
			out_bytes(line->thread->tid, line->thread->tid_length);
		else
			print_rare_field(margin, field, line);
	}
	if (margin->style.fields)
		out_text(" | ");
	if (likely(line->depth < MAX_INDENTED_LEVELS))
		out_repeat(' ', 2 * (line->thread->column + line->depth));
	else
		print_great_depth(line);
}
