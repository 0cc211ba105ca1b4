#include "session/thread.h"

#include <limits.h>
#include <sys/prctl.h>

#include "session/calibrate.h"
#include "session/chunk.h"
#include "session/clock.h"
#include "session/polled_exit.h"
#include "session/process.h"
#include "session/session.h"
#include "system/kernel.h"

/*
 * A thread starts on small chunks, since most threads of a program that has thousands make few
 * calls.
 */
#define SMALL_CHUNKS_PER_THREAD 4
/* glibc keeps the values of this many keys in the thread itself, and allocates for the rest. */
#define KEYS_WITHOUT_MALLOC 32

_Static_assert(offsetof(struct thread, cursor) == THREAD_CURSOR, "layout.h");
_Static_assert(offsetof(struct thread, fast_path_id) == THREAD_FAST_PATH_ID, "layout.h");
_Static_assert(offsetof(struct thread, counts) == THREAD_COUNTS, "layout.h");
_Static_assert(offsetof(struct ftr_event, time) == EVENT_TIME, "layout.h");
_Static_assert(offsetof(struct ftr_event, tag) == EVENT_TAG, "layout.h");
_Static_assert(offsetof(struct ftr_event, position) == EVENT_POSITION, "layout.h");
_Static_assert(FTR_POSITION_SHIFT == POSITION_SHIFT, "layout.h");

THREAD_LOCAL struct thread own_thread = { .counts = process_page.count_blocks };

static pthread_key_t end_key = KEYS_WITHOUT_MALLOC;

bool thread_has_stream(void)
{
	return this_thread.stream && this_thread.process == process_id();
}

void thread_allow_fast_paths(bool allowed)
{
	/* The fast paths can read no clock but the CPU's counter. */
	allowed &= shared->clock == FTR_CLOCK_COUNTER && thread_has_stream();
	/* Nor can they tell apart the tasks that share thread-local storage. */
	allowed &= !own_thread.clones;
	this_thread.unmuted_fast_path_id = allowed ? this_thread.process : FAST_PATH_CLOSED;
	thread_mute(this_thread.is_muted);
}

static uint32_t cpu_microseconds(void)
{
	struct timespec time = { 0 };

	SYSCALL(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
	return (uint32_t)(time.tv_sec * 1000000 + time.tv_nsec / 1000);
}

void thread_record_cpu_time(void)
{
	if (shared->stepping == FTR_STEPS_COUNT)
		thread_record(FTR_TAG_CPU_TIME, cpu_microseconds());
}

static void note_end(void *unused)
{
	if (!session_active() || !thread_has_stream())
		return;
	polled_exit_check((uintptr_t)__builtin_frame_address(0));
	thread_record(FTR_TAG_THREAD_END, 0);
	thread_record_cpu_time();
}

void thread_watch_ends(void)
{
	pthread_key_t key;

	if (!pthread_key_create(&key, note_end))
		end_key = key;
}

static uint32_t begin_stream(void)
{
	uint32_t process = process_announce();
	uint32_t number = chunk_take(FTR_POOL_SMALL);

	if (number == FTR_NO_CHUNK)
		return number;

	struct ftr_chunk *chunk = &shared->chunks[number];

	this_thread.process = process_id();
	this_thread.stream = session_new_id(&shared->last_stream);
	this_thread.chunks_taken = 0;
	this_thread.has_entered = false;
	thread_drop_counts();
	thread_allow_fast_paths(true);
	chunk->stream = this_thread.stream;
	chunk->process = process;
	chunk->pid = (int32_t)SYSCALL(SYS_getpid);
	chunk->tid = (int32_t)SYSCALL(SYS_gettid);
	chunk->foreign_pids = process_foreign_pids();
	chunk->fork_stream = this_thread.fork_stream;
	chunk->fork_token = this_thread.fork_token;
	this_thread.fork_stream = 0;
	SYSCALL(SYS_prctl, PR_GET_NAME, chunk->name);
	chunk_publish(number, FTR_CHUNK_FIRST);
	return number;
}

static bool is_large(uint32_t chunk)
{
	return ftr_chunk_pool(chunk) == FTR_POOL_LARGE;
}

static uint32_t continue_stream(void)
{
	struct ftr_event *end =
		ftr_chunk_events(shared, this_thread.chunk) + ftr_chunk_capacity(this_thread.chunk);

	calibrate_again(is_large(this_thread.chunk) ? end - CALIBRATION_SLOTS : NULL);

	bool small = this_thread.chunks_taken < SMALL_CHUNKS_PER_THREAD;
	uint32_t number = chunk_take(small ? FTR_POOL_SMALL : FTR_POOL_LARGE);

	if (number != FTR_NO_CHUNK)
		chunk_close(this_thread.chunk, number);
	return number;
}

static bool has_room(uint64_t cursor)
{
	return (int64_t)(cursor + CURSOR_STEP) >= 0 && (int64_t)cursor > 0;
}

uint64_t thread_cursor_over(struct ftr_event *slots, uint32_t count)
{
	return (uint64_t)count << CURSOR_COUNT_SHIFT | (uintptr_t)slots;
}

static void move_to_chunk(uint32_t chunk, bool continues, uint64_t start)
{
	struct ftr_event *slots = ftr_chunk_events(shared, chunk);
	uint32_t count = ftr_chunk_capacity(chunk) - (is_large(chunk) ? CALIBRATION_SLOTS : 0);

	this_thread.chunk = chunk;
	this_thread.chunks_taken += this_thread.chunks_taken < SMALL_CHUNKS_PER_THREAD;
	chunk_populate(chunk);
	if (shared->stepping == FTR_STEPS_COUNT) {
		thread_fill(slots++, FTR_TAG_CPU_TIME, cpu_microseconds());
		count--;
	}
	if (continues) {
		/*
		 * Any wait for the recorder is not counted here, since the chunk's header has it.
		 */
		start += shared->chunks[chunk].waited;
		thread_fill(slots++, FTR_TAG_OVERHEAD, (uint32_t)(clock_now() - start));
		count--;
	}
	this_thread.cursor = thread_cursor_over(slots, count);
}

/*
 * Another library may wrap pthread_setspecific with traced code, whose calls are not the program's.
 */
static void watch_own_end(void)
{
	bool was_muted = this_thread.is_muted;

	thread_mute(true);
	if (end_key < KEYS_WITHOUT_MALLOC)
		pthread_setspecific(end_key, &this_thread);
	thread_mute(was_muted);
}

static bool refill(void)
{
	/* Once the trace is finished the hooks drop their cursor, and the chunk is not full. */
	if (__atomic_load_n(&shared->finished, __ATOMIC_RELAXED) || !process_hold_sandbox())
		return false;

	uint64_t start = clock_now(), mask = kernel_block_signals();

	process_check_for_fork();

	bool begun = thread_has_stream();
	/* A signal handler may have got here first. */
	bool ready = begun && has_room(this_thread.cursor);

	if (!ready) {
		uint32_t chunk = begun ? continue_stream() : begin_stream();

		ready = chunk != FTR_NO_CHUNK;
		this_thread.cursor = 0;
		if (ready)
			move_to_chunk(chunk, begun, start);
		if (ready && !begun)
			watch_own_end();
	}
	kernel_restore_signals(mask);
	process_release_sandbox();
	return ready;
}

void thread_calibrate(enum ftr_site_kind kind, void (*probe)(void))
{
	uint64_t mask = kernel_block_signals();

	if (thread_has_stream() || refill())
		calibrate_first_use(kind, probe);
	kernel_restore_signals(mask);
}

void thread_record_overhead(uint64_t start)
{
	if (!thread_has_stream())
		return;

	uint64_t ticks = clock_now() - start;

	for (; ticks > UINT32_MAX; ticks -= UINT32_MAX)
		thread_record(FTR_TAG_OVERHEAD, UINT32_MAX);
	thread_record(FTR_TAG_OVERHEAD, (uint32_t)ticks);
}

struct ftr_event *thread_reserve(uint32_t count)
{
	/* Only a large chunk can hold so many slots, and there may be no large chunk to take. */
	unsigned tries = count >= FTR_SMALL_EVENTS - 1 ? SMALL_CHUNKS_PER_THREAD + 2 : UINT_MAX;

	do {
		struct ftr_event *slots = thread_has_stream() ? thread_try_reserve(count) : NULL;

		if (slots)
			return slots;
	} while (refill() && --tries);
	return NULL;
}

void thread_fill(struct ftr_event *event, uint32_t tag, uint32_t position)
{
	event->position = position;
	event->time = clock_now();
	__atomic_store_n(&event->tag, tag, __ATOMIC_RELEASE);
}

bool thread_record(uint32_t tag, uint32_t position)
{
	struct ftr_event *event = thread_reserve(1);

	if (event)
		thread_fill(event, tag, position);
	return event;
}
