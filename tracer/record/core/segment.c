#include "record/core/segment.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/proc.h"
#include "base/text.h"
#include "base/units.h"
#include "base/workers.h"

unsigned ftr_halvings;

/* The most of a limit on address space that the segment takes, while it can be halved. */
#define PART_OF_LIMIT 16
#define HELPER_STACK_SIZE (256 << 10)

/* How many full chunks may wait for the recorder before threads do. */
static uint32_t backlog(enum ftr_pool_size pool)
{
	return ftr_pool_chunks(pool) / 8;
}

/* Puts more chunks in circulation, a whole word of the bitmap at a time. */
static void grant(struct shared_segment *segment, enum ftr_pool_size pool, uint32_t wanted)
{
	uint32_t before = segment->granted[pool];

	for (; segment->granted[pool] < MIN(wanted, ftr_pool_chunks(pool));
	     segment->granted[pool] += 64) {
		uint32_t word = (ftr_pool_first(pool) + segment->granted[pool]) / 64;

		__atomic_store_n(&segment->shared->free_chunks[word], UINT64_MAX, __ATOMIC_RELEASE);
	}
	segment->fresh[pool] += segment->granted[pool] - before;
}

/* When few large chunks circulate, threads do better to take small ones than to wait. */
static bool is_crowded(const struct shared_segment *segment, enum ftr_pool_size pool)
{
	return pool == FTR_POOL_LARGE &&
	       segment->held[pool] + backlog(pool) > ftr_pool_chunks(pool);
}

/* Returns how many threads it woke. */
static long wake(uint32_t *answers, uint32_t threads)
{
	__atomic_add_fetch(answers, 1, __ATOMIC_SEQ_CST);
	return syscall(SYS_futex, answers, FUTEX_WAKE, threads);
}

static void hold_lifeline(struct ftr_shared *shared)
{
	pthread_mutexattr_t attributes;
	void *list = NULL;
	size_t size;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&shared->lifeline, &attributes);
	pthread_mutex_lock(&shared->lifeline);
	/* libc takes it for granted that the system has accepted its list of robust mutexes. */
	shared->lacks_lifeline = syscall(SYS_get_robust_list, 0, &list, &size) || !list;
	shared->recorder_pid = getpid();
}

static unsigned halvings_for_limit(uint64_t limit)
{
	unsigned halvings = 0;

	while (halvings < FTR_MAX_HALVINGS && ftr_segment_size(halvings) > limit / PART_OF_LIMIT)
		halvings++;
	return halvings;
}

struct creation {
	pid_t guest;
	size_t size;
	int id;
	struct ftr_shared *shared;
	uid_t owner;
	bool is_done;
};

static int create(void *argument)
{
	struct creation *made = argument;
	struct shmid_ds status;

	made->owner = made->guest ? proc_user(made->guest) : geteuid();
	made->id = shmget(IPC_PRIVATE, made->size, SHM_NORESERVE | S_IRUSR | S_IWUSR);
	if (made->id < 0)
		return fail("cannot create %s of System V shared memory: %m (see 'ipcs -l')",
			    size_text(made->size).text);
	made->shared = shmat(made->id, NULL, 0);
	if (!shmctl(made->id, IPC_STAT, &status)) {
		status.shm_perm.uid = made->owner;
		shmctl(made->id, IPC_SET, &status);
	}
	/* Linux lets processes attach to a removed segment for as long as one is attached. */
	shmctl(made->id, IPC_RMID, NULL);
	return made->is_done =
		       made->shared != MAP_FAILED ||
		       fail("cannot map %s of shared memory: %m", size_text(made->size).text);
}

static bool enter_namespace(pid_t pid, const char *kind)
{
	AUTO_FREE char *path = text_format("/proc/%d/ns/%s", pid, kind);

	return !setns(open(path, O_RDONLY), 0);
}

/* Whoever has made a container without root may enter it by way of its user namespace. */
static int create_in_container(void *argument)
{
	const pid_t guest = ((struct creation *)argument)->guest;

	if (enter_namespace(guest, "ipc") ||
	    (enter_namespace(guest, "user") && enter_namespace(guest, "ipc")))
		return create(argument);
	return fail(
		"cannot trace process %d: it has an IPC namespace of its own, which takes CAP_SYS_ADMIN to enter; run ftr as root, or in its container",
		guest);
}

/* A child that shares our memory enters the namespace, since we could not leave it again. */
static bool create_for_guest(struct creation *made)
{
	const uint64_t theirs = made->guest ? proc_namespace(made->guest, "ipc") : 0;

	if (!theirs || theirs == proc_namespace(getpid(), "ipc"))
		return create(made);

	AUTO_FREE char *stack = NEW_ARRAY(char, HELPER_STACK_SIZE);
	const pid_t child =
		clone(create_in_container, stack + HELPER_STACK_SIZE, CLONE_VM | CLONE_VFORK, made);

	if (child < 0)
		return fail("cannot start a process: %m");
	waitpid(child, NULL, __WCLONE);
	return made->is_done;
}

bool segment_init(struct shared_segment *segment, enum ftr_clock clock, pid_t guest)
{
	ftr_halvings = halvings_for_limit(MIN(proc_address_limit(0), proc_address_limit(guest)));

	const size_t size = ftr_segment_size(ftr_halvings);
	struct creation made = { guest ? proc_living_thread(guest) : 0, .size = size };

	if (!create_for_guest(&made))
		return false;

	struct ftr_shared *shared = made.shared;
	struct stat namespace;

	/* Whoever is attached counts as a traced process, and our own children are none. */
	madvise(shared, size, MADV_DONTFORK);
	*segment = (struct shared_segment){ .shared = shared, .id = made.id };
	if (getrandom(&segment->nonce, sizeof(segment->nonce), GRND_NONBLOCK) < 0)
		segment->nonce = monotonic_ns();
	shared->nonce = segment->nonce;
	shared->version = FTR_PROTOCOL_VERSION;
	shared->clock = clock;
	shared->uid = made.owner;
	shared->pid_namespace = stat("/proc/self/ns/pid", &namespace) ? 0 : namespace.st_ino;
	hold_lifeline(shared);
	for (int pool = 0; pool < FTR_POOLS; pool++)
		grant(segment, pool, backlog(pool));
	for (uint32_t block = 0; block < FTR_LENGTH(counts); block++)
		segment_free_counts(shared, block);
	return true;
}

void segment_free_counts(struct ftr_shared *shared, uint32_t block)
{
	__atomic_or_fetch(&shared->free_counts[block / 64], 1ULL << block % 64, __ATOMIC_RELEASE);
}

bool segment_is_intact(const struct shared_segment *segment)
{
	const struct ftr_shared *shared = segment->shared;

	return shared->nonce == segment->nonce && shared->version == FTR_PROTOCOL_VERSION &&
	       !ftr_session_is_over(shared);
}

bool segment_is_attached(const struct shared_segment *segment)
{
	struct shmid_ds status;

	return !shmctl(segment->id, IPC_STAT, &status) && status.shm_nattch > 1;
}

void segment_stop(struct shared_segment *segment)
{
	__atomic_store_n(&segment->shared->stopped, 1, __ATOMIC_SEQ_CST);
	wake(&segment->shared->module_answers, INT_MAX);
	for (int pool = 0; pool < FTR_POOLS; pool++)
		wake(&segment->shared->pools[pool].answers, INT_MAX);
}

/* The lifeline stays locked: unlocking follows pointers in it, which the program can overwrite. */
void segment_deinit(struct shared_segment *segment)
{
	segment_stop(segment);
	shmdt(segment->shared);
}

void segment_collect(uint64_t *bitmap, uint32_t size, index_list *posts)
{
	for (uint32_t i = 0; i < size / 64; i++) {
		if (!__atomic_load_n(&bitmap[i], __ATOMIC_SEQ_CST))
			continue;
		for (uint64_t bits = __atomic_exchange_n(&bitmap[i], 0, __ATOMIC_ACQUIRE); bits;
		     bits &= bits - 1)
			vector_push(posts, i * 64 + (uint32_t)__builtin_ctzll(bits));
	}
}

void segment_set_module_state(struct shared_segment *segment, uint32_t index,
			      enum ftr_module_state state)
{
	__atomic_store_n(&segment->shared->modules[index].state, state, __ATOMIC_SEQ_CST);
	wake(&segment->shared->module_answers, INT_MAX);
}

void segment_set_synthetic_actions(struct shared_segment *segment, uint32_t index, uint32_t flags)
{
	__atomic_store_n(&segment->shared->synthetic_actions[index], FTR_ACTIONS_ANSWERED | flags,
			 __ATOMIC_SEQ_CST);
	wake(&segment->shared->module_answers, INT_MAX);
}

void segment_set_plan(struct shared_segment *segment, uint32_t index, uint32_t plan)
{
	__atomic_store_n(&segment->shared->modules[index].plan, plan, __ATOMIC_SEQ_CST);
	wake(&segment->shared->module_answers, INT_MAX);
}

void segment_release(struct shared_segment *segment, uint32_t chunk, size_t used)
{
	struct ftr_shared *shared = segment->shared;
	enum ftr_pool_size size = ftr_chunk_pool(chunk);
	struct ftr_pool *pool = &shared->pools[size];

	memset(ftr_chunk_events(shared, chunk), 0, used * sizeof(struct ftr_event));
	memset(&shared->chunks[chunk], 0, sizeof(shared->chunks[chunk]));
	__atomic_or_fetch(&shared->free_chunks[chunk / 64], 1ULL << (chunk % 64), __ATOMIC_SEQ_CST);
	segment->fresh[size]++;
	if (__atomic_load_n(&pool->exhausted, __ATOMIC_RELAXED) && !is_crowded(segment, size))
		__atomic_store_n(&pool->exhausted, 0, __ATOMIC_RELAXED);
}

static uint32_t count_free(const struct shared_segment *segment, enum ftr_pool_size pool)
{
	const uint64_t *words = &segment->shared->free_chunks[ftr_pool_first(pool) / 64];
	uint32_t count = 0;

	for (uint32_t i = 0; i < segment->granted[pool] / 64; i++) {
		uint64_t bits = __atomic_load_n(&words[i], __ATOMIC_RELAXED);

		if (bits)
			count += (uint32_t)__builtin_popcountll(bits);
	}
	return count;
}

bool segment_is_starved(const struct shared_segment *segment)
{
	for (int pool = 0; pool < FTR_POOLS; pool++)
		if (segment->shared->pools[pool].wanted &&
		    segment->granted[pool] == ftr_pool_chunks(pool) && !count_free(segment, pool))
			return true;
	return false;
}

/* Wakes no more threads than can get a chunk: there may be thousands, and one chunk. */
static void answer_pool(struct shared_segment *segment, enum ftr_pool_size size, bool idle)
{
	struct ftr_pool *pool = &segment->shared->pools[size];
	bool all_granted = segment->granted[size] == ftr_pool_chunks(size);

	grant(segment, size, segment->held[size] + backlog(size));
	if (idle && !count_free(segment, size))
		grant(segment, size, segment->granted[size] + 1);

	uint32_t available = count_free(segment, size);
	const uint32_t fresh = atomic_exchange(&segment->fresh[size], 0);
	uint32_t threads = idle ? available : MIN(available, fresh);

	if ((idle && all_granted && !available) || is_crowded(segment, size)) {
		__atomic_store_n(&pool->exhausted, 1, __ATOMIC_RELAXED);
		threads = INT_MAX;
	}
	if (!threads)
		return;
	__atomic_store_n(&pool->wanted, 0, __ATOMIC_SEQ_CST);
	/* Threads that are left asleep cannot ask again, so their request is renewed. */
	if (wake(&pool->answers, threads) == threads)
		__atomic_store_n(&pool->wanted, 1, __ATOMIC_SEQ_CST);
}

void segment_answer(struct shared_segment *segment, bool idle)
{
	for (int size = 0; size < FTR_POOLS; size++) {
		if (!__atomic_load_n(&segment->shared->pools[size].wanted, __ATOMIC_SEQ_CST))
			continue;
		workers_lock();
		answer_pool(segment, size, idle);
		workers_unlock();
	}
}

uint32_t segment_ticket(const struct shared_segment *segment)
{
	return __atomic_load_n(&segment->shared->doorbell, __ATOMIC_SEQ_CST);
}

void segment_ring(struct shared_segment *segment)
{
	__atomic_add_fetch(&segment->shared->doorbell, 1, __ATOMIC_SEQ_CST);
}

void segment_sleep(struct shared_segment *segment, uint32_t ticket, uint64_t ns)
{
	struct timespec limit = { (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };

	syscall(SYS_futex, &segment->shared->doorbell, FUTEX_WAIT, ticket, &limit);
}

void segment_set_dozing(struct shared_segment *segment, bool dozing)
{
	__atomic_store_n(&segment->shared->needs_wakeup, dozing, __ATOMIC_SEQ_CST);
}
