#include "session/session.h"

#include <limits.h>
#include <linux/limits.h>
#include <sys/shm.h>
#include <unistd.h>

#include "arch.h"
#include "session/journal.h"
#include "session/module.h"
#include "session/toggle.h"
#include "system/bytes.h"
#include "system/chained.h"
#include "system/kernel.h"
#include "system/sandbox.h"
#include "system/symbol_table.h"
#include "system/table.h"

extern void *__libc_stack_end;

struct ftr_shared *shared;
unsigned ftr_halvings;
PER_SESSION bool session_is_pending;
uint32_t sessions_left;

static bool looked, has_joined_late;
static char **arguments;
static char entry[PATH_MAX + 128];
static size_t preload_offset;

void session_set_arguments(char **argv)
{
	arguments = argv;
}

char **session_arguments(void)
{
	/* The program may have put anything in their place by now. */
	if (has_joined_late)
		return NULL;
	if (arguments)
		return arguments;

	long *start = __libc_stack_end;

	/*
	 * The loader leaves this pointer at argc. A static program's start-up code pushes more
	 * first.
	 */
	return start && (unsigned long)start[0] <= INT_MAX && !start[start[0] + 1] ?
		       (char **)start + 1 :
		       NULL;
}

static char **find_environment(void)
{
	if (environ)
		return environ;

	/* libc has not been initialised yet. */
	char **word = session_arguments();

	while (word && *word++)
		;
	return word;
}

static const char *parse_field(const char *text, uint64_t *value)
{
	for (*value = 0; text && *text >= '0' && *text <= '9'; text++)
		*value = *value * 10 + (uint64_t)(*text - '0');
	return text && *text == ':' ? text + 1 : NULL;
}

/*
 * The libraries lie between the runtime's tables and the segment. Where a jump cannot cross either,
 * their trampolines need a hole beside them.
 */
static long attach_apart(uint64_t id, size_t size)
{
	const long hole = size < ARCH_REACH ? -1 :
					      SYSCALL(SYS_mmap, NULL, ARCH_REACH / 4, PROT_NONE,
						      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const long address = SYSCALL(SYS_shmat, id, NULL, 0);

	if (kernel_failed(hole))
		return address;
	kernel_free((void *)hole, ARCH_REACH / 4);
	/* A limit on address space may not have had room for both. */
	return kernel_failed(address) ? SYSCALL(SYS_shmat, id, NULL, 0) : address;
}

static struct ftr_shared *attach_segment(uint64_t id, uint64_t nonce)
{
	struct shmid_ds status = { 0 };
	unsigned halvings = 0;

	/* Once the recording is over, the id may name another program's segment. */
	if (SYSCALL(SYS_shmctl, id, IPC_STAT, &status))
		return NULL;
	while (status.shm_segsz != ftr_segment_size(halvings))
		if (++halvings > FTR_MAX_HALVINGS)
			return NULL;

	const long address = attach_apart(id, status.shm_segsz);
	struct ftr_shared *segment = (struct ftr_shared *)address;

	if (kernel_failed(address))
		return NULL;
	/* A cursor cannot hold a wider address, but Linux gives one only on request. */
	if (address >> CURSOR_COUNT_SHIFT || segment->nonce != nonce ||
	    segment->version != FTR_PROTOCOL_VERSION || ftr_session_is_over(segment)) {
		SYSCALL(SYS_shmdt, segment);
		return NULL;
	}
	SYSCALL(SYS_madvise, segment, status.shm_segsz, MADV_DONTDUMP);
	ftr_halvings = halvings;
	return segment;
}

static void begin(struct ftr_shared *segment)
{
	ftr_attachment.segment = segment;
	module_init();
	/* The program's own hooks must be reached while tracing is off, too. */
	if (!chained_hooks().enter)
		toggle_init(segment);
}

static void attach(const char *variable, const char *value)
{
	uint64_t id, nonce;
	const char *preload = parse_field(parse_field(value, &id), &nonce);

	if (!preload || text_length(variable) >= sizeof(entry))
		return;
	arch_init();
	text_append(entry, variable);
	preload_offset = (size_t)(preload - variable);

	struct ftr_shared *none = NULL, *segment = attach_segment(id, nonce);

	if (segment && !__atomic_compare_exchange_n(&shared, &none, segment, false,
						    __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
		SYSCALL(SYS_shmdt, segment);
	else if (segment)
		begin(segment);
}

static void look_for_recorder(void)
{
	/* In a static program, an ifunc resolver even runs before there is thread-local storage. */
	if (!symbol_table_can_search() || !arch_has_thread_pointer())
		return;

	char **environment = find_environment();

	for (char **variable = environment; variable && *variable; variable++) {
		const char *value = text_after(*variable, FTR_SESSION_VARIABLE "=");

		if (value) {
			attach(*variable, value);
			break;
		}
	}
	__atomic_store_n(&looked, environment != NULL, __ATOMIC_RELEASE);
}

/* Hooks cost least while tracing is off, and nobody is left to be told of the toggle. */
static bool has_lost_recorder(void)
{
	if (!ftr_recorder_has_died(shared))
		return false;
	if (!session_is_toggled_off())
		__atomic_or_fetch(&shared->toggles, 1, __ATOMIC_RELAXED);
	return true;
}

bool session_active(void)
{
	if (!__atomic_load_n(&looked, __ATOMIC_ACQUIRE))
		look_for_recorder();
	return shared && !sandbox_has_stopped_tracing() &&
	       !__atomic_load_n(&shared->stopped, __ATOMIC_RELAXED) && !has_lost_recorder();
}

bool session_join(const char *variable)
{
	if (shared)
		return false;
	__atomic_store_n(&looked, true, __ATOMIC_RELEASE);
	has_joined_late = session_is_pending = true;
	attach(variable, text_after(variable, FTR_SESSION_VARIABLE "="));
	return shared;
}

void session_leave(void)
{
	extern char __start_ftr_session[] __attribute__((visibility("hidden")));
	extern char __stop_ftr_session[] __attribute__((visibility("hidden")));
	struct ftr_shared *segment = shared;

	ftr_attachment.segment = shared = NULL;
	/* The program's own hooks must still be reached. */
	toggle_unmap(!chained_hooks().enter);
	SYSCALL(SYS_shmdt, segment);
	bytes_clear(__start_ftr_session, (size_t)(__stop_ftr_session - __start_ftr_session));
	sessions_left++;
}

const char *session_entry(void)
{
	return entry;
}

const char *session_preload(void)
{
	return entry + preload_offset;
}

void session_wake_recorder(void)
{
	__atomic_add_fetch(&shared->doorbell, 1, __ATOMIC_SEQ_CST);
	SYSCALL(SYS_futex, &shared->doorbell, FUTEX_WAKE, 1);
}

void session_wake_if_sleeping(void)
{
	/*
	 * The recorder sets the flag and then looks for work; a thread posts work and then reads
	 * the flag.
	 */
	if (__atomic_load_n(&shared->needs_wakeup, __ATOMIC_SEQ_CST) &&
	    __atomic_exchange_n(&shared->needs_wakeup, 0, __ATOMIC_SEQ_CST))
		session_wake_recorder();
}

void session_count_loss(enum ftr_loss cause)
{
	/* A call that lies past the end of the trace, as when a sandbox has ended it, is not lost.
	 */
	if (!sandbox_has_stopped_tracing() && !__atomic_load_n(&shared->finished, __ATOMIC_RELAXED))
		__atomic_add_fetch(&shared->lost_calls[cause], 1, __ATOMIC_RELAXED);
}

uint32_t session_take_bit(uint64_t *bits, uint32_t first, uint32_t count)
{
	for (uint32_t at = first; at < first + count; at += 64) {
		uint64_t *word = &bits[at / 64];
		uint64_t free = __atomic_load_n(word, __ATOMIC_SEQ_CST);

		while (free)
			if (__atomic_compare_exchange_n(word, &free, free & (free - 1), false,
							__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
				return at + (uint32_t)__builtin_ctzll(free);
	}
	return UINT32_MAX;
}
