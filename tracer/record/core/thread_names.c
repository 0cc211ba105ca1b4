#include "record/core/thread_names.h"

#include <sys/param.h>

#include "base/text.h"

/* A thread may take a new name for each job, and a reader takes no longer list than twice this. */
#define MAX_NAMES 2048
/* Python's names may be longer than the kernel's. */
#define MAX_NAME_SIZE 64
#define MAX_UTF8_LENGTH 4
/* The most that a name takes in the trace: its text and a time. */
#define NAME_BYTES (MAX_NAME_SIZE + 10)

struct thread_name {
	uint64_t set_at; /* ticks */
	char text[MAX_NAME_SIZE];
};

/* In order of time. */
struct name_history {
	VECTOR(struct thread_name) names;
};

void thread_names_deinit(struct thread_names *known)
{
	vector_each(history, &known->all)
		vector_deinit(&history->names);
	keyed_deinit(&known->all);
}

static bool is_cut_from(const char *part, const char *whole)
{
	return strlen(whole) >= FTR_THREAD_NAME_SIZE && strlen(part) < FTR_THREAD_NAME_SIZE &&
	       strlen(part) >= FTR_THREAD_NAME_SIZE - MAX_UTF8_LENGTH &&
	       text_starts_with(whole, part);
}

void thread_names_add(struct thread_names *known, pid_t tid, const char *name, uint64_t ticks)
{
	struct thread_name entry = { .set_at = ticks };
	struct name_history *history = keyed_get(&known->all, (uint32_t)tid);

	if (history->names.count == (size_t)2 * MAX_NAMES) {
		/* One empty name stands for the older half. */
		vector_drop(&history->names, MAX_NAMES);
		*history->names.items = (struct thread_name){ 0 };
	}
	memcpy(entry.text, name, strnlen(name, sizeof(entry.text) - 1));
	vector_push(&history->names, entry);
	/* Notices may come out of order. */
	for (struct thread_name *at = &vector_last(&history->names);
	     at > history->names.items && at[-1].set_at > ticks; at--) {
		*at = at[-1];
		at[-1] = entry;
	}

	/* Python 3.14 goes on to give the kernel as much of its name as fits. */
	struct thread_name *last = &vector_last(&history->names);

	if (history->names.count > 1 && is_cut_from(last->text, last[-1].text))
		history->names.count--;
}

void thread_names_describe(const struct thread_names *known, struct timebase *timebase,
			   uint64_t max_bytes, struct trace_thread *thread)
{
	const struct name_history *history = keyed_find(&known->all, thread->tid);
	const size_t count = history ? history->names.count : 0;
	const size_t first = count - MIN(count, max_bytes / NAME_BYTES + 2);
	VECTOR(char *) names = { 0 };
	VECTOR(uint64_t) times = { 0 };

	for (size_t i = first; i + 1 < count; i++) {
		const struct thread_name *name = &history->names.items[i];
		const char *text = first && i == first ? "" : name->text;
		uint64_t end = timebase_ns(timebase, name[1].set_at);

		/* A name may be from before tracing, or of an earlier thread with this id. */
		if (end <= thread->start || !strcmp(text, name[1].text))
			continue;
		vector_push(&names, text_copy(text));
		vector_push(&times, end);
	}
	vector_push(&names, NULL);
	free(thread->name);
	thread->name = text_copy(history ? vector_last(&history->names).text : "");
	words_destroy(thread->earlier_names);
	free(thread->renamed_at.items);
	thread->earlier_names = names.items;
	thread->renamed_at = (struct number_list){ times.items, times.count };
}
