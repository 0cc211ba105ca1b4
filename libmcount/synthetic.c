#include "synthetic.h"

#include <ftr/counter.h>
#include <ftr/synthetic.h>

#include "session/calibrate.h"
#include "session/clock.h"
#include "session/process.h"
#include "session/session.h"
#include "session/thread.h"
#include "session/toggle.h"
#include "site/site.h"
#include "system/bytes.h"
#include "system/link_map.h"
#include "system/symbol_table.h"

static void (*load_watcher)(const void *address);

bool ftr_synthetic_active(void)
{
	return session_is_recording();
}

void ftr_synthetic_watch_loads(void (*watcher)(const void *address))
{
	load_watcher = watcher;
}

void synthetic_note_load(const void *address)
{
	if (load_watcher)
		load_watcher(address);
}

void *ftr_synthetic_find(const void *address, const char *name)
{
	struct loaded_file file;
	struct symbol_table table;

	if (!link_map_find((uintptr_t)address, &file))
		return NULL;
	symbol_table_init(&table, file.dynamic, file.bias);

	const uint64_t value = symbol_table_find(&table, name, symbol_table_hash(name));

	return value ? (void *)(file.bias + value) : NULL;
}

uint32_t synthetic_add_site(struct ftr_site *site, const char *name, size_t name_length,
			    const char *file, size_t file_length)
{
	size_t size = name_length + file_length + 2;

	site->function = __atomic_fetch_add(&shared->name_bytes, size, __ATOMIC_RELAXED);
	if (site->function > FTR_LENGTH(names) - size)
		return 0;

	char *end = bytes_copy(FTR_TABLE(shared, names) + site->function, name, name_length);

	bytes_copy(end + 1, file, file_length);
	return site_add_shared(site);
}

/* Does the work of one synthetic frame, with events that the recorder skips. */
__attribute__((flatten)) static void probe(void)
{
	synthetic_probe_event(FTR_TAG_PROBE);
	synthetic_probe_event(FTR_TAG_PROBE + 1);
}

uint32_t ftr_synthetic_site(const char *name, const char *file, uint32_t line,
			    enum ftr_synthetic_kind kind)
{
	if (!ftr_synthetic_active())
		return 0;
	file = file ?: "";

	size_t name_length = text_length_within(name, FTR_MAX_SYNTHETIC_TEXT);
	size_t file_length = text_length_within(file, FTR_MAX_SYNTHETIC_TEXT);
	struct ftr_site site = {
		.hook = bytes_hash(bytes_hash(name_length, name, name_length), file, file_length),
		.caller = line,
		.kind = FTR_SITE_SYNTHETIC,
		.flags = (uint16_t)kind,
	};
	uint32_t index = site_find_shared(&site);

	if (!calibrate_knows(FTR_SITE_SYNTHETIC))
		thread_calibrate(FTR_SITE_SYNTHETIC, probe);
	return index ?: synthetic_add_site(&site, name, name_length, file, file_length);
}

static __attribute__((noinline)) bool record_slow(uint32_t tag, uint32_t site)
{
	if (ftr_synthetic_active())
		return thread_record(tag, site);
	/* Every failed attempt counts the cursor down, and it must not wrap round. */
	this_thread.cursor = 0;
	return true;
}

static inline bool record_fast(uint32_t tag, uint32_t site)
{
	struct ftr_event *event =
		this_thread.fast_path_id == process_page.id ? thread_try_reserve(1) : NULL;

	if (!event)
		return false;
	event->position = site;
	event->time = ftr_counter_read();
	__atomic_store_n(&event->tag, tag, __ATOMIC_RELEASE);
	return true;
}

/* Returns false if there was no room. */
static inline bool record(uint32_t tag, uint32_t site)
{
	return record_fast(tag, site) || record_slow(tag, site);
}

bool synthetic_record(uint32_t tag, uint32_t position)
{
	return record(tag, position);
}

void ftr_synthetic_enter(uint32_t site)
{
	if (toggle_is_off())
		return;
	if (site ? !record(FTR_TAG_SYNTHETIC_ENTER, site) : ftr_synthetic_active())
		session_count_loss(site ? FTR_LOSS_NO_CHUNK : FTR_LOSS_NO_SITE);
}

void ftr_synthetic_leave(uint32_t site)
{
	if (site && !toggle_is_off())
		record(FTR_TAG_SYNTHETIC_LEAVE, site);
}

void synthetic_probe_event(uint32_t tag)
{
	/* This does not test for the end of tracing, which would leave the probe's slots empty. */
	if (!record_fast(tag, 0))
		thread_record(tag, 0);
}

void ftr_synthetic_mute(bool muted)
{
	thread_mute(muted);
}

void ftr_synthetic_warn(const char *text)
{
	process_notify_text(FTR_NOTICE_WARNING, 0, text);
}

uint64_t ftr_synthetic_clock(void)
{
	return session_active() ? clock_now() : 0;
}

void ftr_synthetic_add_overhead(uint64_t start)
{
	if (ftr_synthetic_active() && start && start <= clock_now())
		thread_record_overhead(start);
}

void ftr_synthetic_add_cost(uint32_t whole, uint32_t inside, uint32_t calls)
{
	/* The cost is stored for a whole sample, since one call may take less than a tick. */
	calibrate_set_callers_cost((uint32_t)((uint64_t)whole * FTR_CALLS_PER_SAMPLE / calls),
				   (uint32_t)((uint64_t)inside * FTR_CALLS_PER_SAMPLE / calls));
}
