#include "synthetic.h"

#include <ftr/counter.h>
#include <ftr/synthetic.h>

#include "session/calibrate.h"
#include "session/clock.h"
#include "session/process.h"
#include "session/session.h"
#include "session/thread.h"
#include "session/toggle.h"
#include "session/wait.h"
#include "site/action.h"
#include "site/scope.h"
#include "site/site.h"
#include "system/bytes.h"
#include "system/link_map.h"
#include "system/symbol_table.h"

/* A notice is dropped if there is no room for it, so the wait for its answer must end. */
#define MAX_REQUESTS 64

_Static_assert(FTR_SYNTHETIC_TRIGGERS == (FTR_ACTION_ON | FTR_ACTION_OFF | FTR_ACTION_FINISH),
	       "triggers have the same bits in both");

static void (*load_watcher)(const void *address);
static void (*end_watcher)(void);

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

void ftr_synthetic_watch_end(void (*watcher)(void))
{
	end_watcher = watcher;
}

void synthetic_note_end(void)
{
	void (*watcher)(void) =
		end_watcher ? __atomic_exchange_n(&end_watcher, NULL, __ATOMIC_ACQUIRE) : NULL;

	if (watcher)
		watcher();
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

struct ftr_synthetic_options ftr_synthetic_options(void)
{
	return ftr_synthetic_active() ? shared->synthetic : (struct ftr_synthetic_options){ 0 };
}

uint32_t synthetic_add_site(struct ftr_site *site,
			    const struct synthetic_text texts[SYNTHETIC_TEXTS])
{
	size_t size = 0;

	for (int i = 0; i < SYNTHETIC_TEXTS; i++)
		size += texts[i].length + 1;
	site->function = __atomic_fetch_add(&shared->name_bytes, size, __ATOMIC_RELAXED);
	if (site->function > FTR_LENGTH(names) - size)
		return 0;

	char *end = FTR_TABLE(shared, names) + site->function;

	for (int i = 0; i < SYNTHETIC_TEXTS; i++)
		end = (char *)bytes_copy(end, texts[i].start, texts[i].length) + 1;
	return site_add_shared(site);
}

/* Does the work of one synthetic frame, with events that the recorder skips. */
__attribute__((flatten)) static void probe(void)
{
	synthetic_probe_event(FTR_TAG_PROBE);
	synthetic_probe_event(FTR_TAG_PROBE + 1);
}

uint32_t ftr_synthetic_site(const struct ftr_synthetic_function *function)
{
	if (!ftr_synthetic_active())
		return 0;

	const enum ftr_site_kind kind =
		function->traits & FTR_SYNTHETIC_BUILTIN ? FTR_SITE_BUILTIN : FTR_SITE_SYNTHETIC;
	struct synthetic_text texts[] = { { function->name, 0 },
					  { function->file ?: "", 0 },
					  { function->module ?: "", 0 } };
	struct ftr_site site = { .hook = function->fingerprint,
				 .caller = function->line,
				 .kind = FTR_SITE_SYNTHETIC,
				 .flags = (uint16_t)function->traits };

	for (struct synthetic_text *text = texts; text < texts + SYNTHETIC_TEXTS; text++) {
		text->length = text_length_within(text->start, FTR_MAX_SYNTHETIC_TEXT);
		site.hook = bytes_hash(site.hook + text->length, text->start, text->length);
	}
	if (!calibrate_knows(kind))
		thread_calibrate(kind, probe);
	return site_find_shared(&site) ?: synthetic_add_site(&site, texts);
}

uint32_t ftr_synthetic_call_site(uint32_t callee, uint32_t caller, uint32_t line)
{
	const struct ftr_site site = { .hook = (uint64_t)callee << 32 | caller,
				       .caller = line,
				       .kind = FTR_SITE_SYNTHETIC,
				       .flags = FTR_SYNTHETIC_CALL };

	if (!callee || !caller || !line || !ftr_synthetic_active())
		return callee;

	const uint32_t index = site_find_shared(&site);

	/* A call can do without its line, so the rest of the table is kept for functions. */
	if (index || __atomic_load_n(&shared->last_site, __ATOMIC_RELAXED) > FTR_LENGTH(sites) / 2)
		return index ?: callee;
	return site_add_shared(&site) ?: callee;
}

/* The runtime knows no patterns, so it asks the recorder once for each function. */
uint32_t ftr_synthetic_actions(uint32_t site)
{
	if (!site || !ftr_synthetic_options().has_actions)
		return 0;
	/* Such a frame may end in any thread, or twice. */
	scope_keep_open();

	uint8_t *answer = &shared->synthetic_actions[site % FTR_MAX_SITES];

	if (!__atomic_load_n(answer, __ATOMIC_RELAXED)) {
		struct wait wait = { .answers = &shared->module_answers };
		uint64_t start = clock_now();

		for (int i = 0; i < MAX_REQUESTS && wait_continues(&wait); i++) {
			if (__atomic_load_n(answer, __ATOMIC_SEQ_CST))
				break;
			process_notify(
				&(struct notice){ .kind = FTR_NOTICE_ACTIONS, .value = site });
		}
		__atomic_or_fetch(answer, FTR_ACTIONS_ANSWERED, __ATOMIC_RELAXED);
		/* A muted caller counts its whole time. */
		if (!this_thread.is_muted)
			thread_record_overhead(start);
	}
	return __atomic_load_n(answer, __ATOMIC_RELAXED) & ~FTR_ACTIONS_ANSWERED;
}

static __attribute__((noinline)) bool record_slow(uint32_t tag, uint32_t site)
{
	if (ftr_synthetic_active())
		return thread_record(tag, site);
	/* Every failed attempt counts the cursor down, and it must not wrap round. */
	this_thread.cursor = 0;
	if (!session_active())
		synthetic_note_end();
	return true;
}

/* Muting is only for machine calls. */
static inline bool record_fast(uint32_t tag, uint32_t site)
{
	struct ftr_event *event =
		this_thread.unmuted_fast_path_id == process_page.id ? thread_try_reserve(1) : NULL;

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
	if (toggle_is_off()) {
		if (end_watcher && !session_active())
			synthetic_note_end();
		return;
	}
	if (site ? !record(FTR_TAG_SYNTHETIC, site) : ftr_synthetic_active())
		session_count_loss(site ? FTR_LOSS_NO_CHUNK : FTR_LOSS_NO_SITE);
}

void ftr_synthetic_leave(uint32_t site)
{
	if (site && !toggle_is_off())
		record(FTR_TAG_SYNTHETIC, site | FTR_SYNTHETIC_EXIT);
}

static void put_payload(struct ftr_event *slots, size_t offset, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)slots)[ftr_payload_place(offset + i)] = ((const char *)bytes)[i];
}

static bool record_with_payload(const struct ftr_synthetic_event *event)
{
	const uint32_t count =
		(uint32_t)ftr_payload_slots(sizeof(event->coroutine) + event->values_size);
	struct ftr_event *slots = thread_reserve(count + 1);

	if (!slots)
		return false;
	for (uint32_t i = 1; i < count; i++)
		__atomic_store_n(&slots[i].tag, FTR_TAG_FILLER, __ATOMIC_RELAXED);
	put_payload(slots, 0, &event->coroutine, sizeof(event->coroutine));
	put_payload(slots, sizeof(event->coroutine), event->values, event->values_size);
	thread_fill(&slots[count], FTR_TAG_SYNTHETIC, event->site | event->manner);
	__atomic_store_n(&slots->tag, FTR_TAG_VALUES + count, __ATOMIC_RELEASE);
	return true;
}

void ftr_synthetic_record(const struct ftr_synthetic_event *event)
{
	const bool is_call = !(event->manner & (FTR_SYNTHETIC_EXIT | FTR_SYNTHETIC_SWITCH));
	const struct ftr_action action = {
		.flags = is_call ? event->actions & FTR_SYNTHETIC_TRIGGERS : 0
	};
	const bool has_payload = event->coroutine.own || event->values_size;

	if (!ftr_synthetic_active())
		return;
	action_before_entry(&action);
	if (toggle_is_off())
		return;
	if (event->site && ((has_payload && record_with_payload(event)) ||
			    record(FTR_TAG_SYNTHETIC, event->site | event->manner)))
		action_after_entry(&action);
	else if (is_call)
		session_count_loss(event->site ? FTR_LOSS_NO_CHUNK : FTR_LOSS_NO_SITE);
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

void ftr_synthetic_name_thread(int32_t tid, const char *name)
{
	process_notify_text(FTR_NOTICE_THREAD_NAME, tid, name);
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

void ftr_synthetic_add_cost(bool of_builtins, uint32_t whole, uint32_t inside, uint32_t calls)
{
	/* The cost is stored for a whole sample, since one call may take less than a tick. */
	calibrate_set_callers_cost(of_builtins ? FTR_SITE_BUILTIN : FTR_SITE_SYNTHETIC,
				   (uint32_t)((uint64_t)whole * FTR_CALLS_PER_SAMPLE / calls),
				   (uint32_t)((uint64_t)inside * FTR_CALLS_PER_SAMPLE / calls));
}
