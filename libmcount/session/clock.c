#include "session/clock.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>

#include <ftr/counter.h>
#include <ftr/time_namespace.h>

#include "session/session.h"
#include "system/kernel.h"
#include "system/symbol_table.h"

/*
 * libc's clock_gettime will not do, since the program may have replaced it, even with traced code.
 */
static int (*vdso_clock)(clockid_t, struct timespec *);

/* How long a move to another time namespace, by fork or setns, may go unnoticed. */
#define RECHECK_NS 1000000

/*
 * Any thread writes these. Only a process with one thread can change its namespace, so all threads
 * write the same offset.
 */
static int64_t offset; /* of CLOCK_MONOTONIC in this namespace */
static uint64_t checked_at, skew_then;

static uintptr_t vdso_lookup(uintptr_t base, const char *name)
{
	const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)base;
	const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(base + header->e_phoff);
	const ElfW(Dyn) *dynamic = NULL;
	uintptr_t bias = base;
	struct symbol_table table;

	for (int i = 0; i < header->e_phnum; i++) {
		if (segments[i].p_type == PT_LOAD)
			bias = base + segments[i].p_offset - segments[i].p_vaddr;
		else if (segments[i].p_type == PT_DYNAMIC)
			dynamic = (const ElfW(Dyn) *)(base + segments[i].p_offset);
	}
	symbol_table_init(&table, dynamic, bias);

	const uint64_t address = symbol_table_find(&table, name, symbol_table_hash(name));

	return address ? bias + address : 0;
}

void clock_init(void)
{
	uintptr_t base = shared->clock == FTR_CLOCK_COUNTER ? 0 : getauxval(AT_SYSINFO_EHDR);

	if (base)
		vdso_clock = (__typeof__(vdso_clock))vdso_lookup(base, ARCH_VDSO_CLOCK);
}

static inline uint64_t read_clock(clockid_t clock)
{
	struct timespec now = { 0 };

	if (vdso_clock)
		vdso_clock(clock, &now);
	else
		SYSCALL(SYS_clock_gettime, clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/*
 * Only the monotonic clock has an offset, so its distance from the real-time clock is constant
 * until the process changes its namespace or the date is set.
 */
static uint64_t skew_of_clocks(void)
{
	uint64_t date, time;

	do {
		date = read_clock(CLOCK_REALTIME_COARSE);
		time = read_clock(CLOCK_MONOTONIC_COARSE);
	} while (date != read_clock(CLOCK_REALTIME_COARSE));
	return time - date;
}

static bool read_offset(int64_t *found)
{
	struct ftr_time_namespace facts = { 0 };
	const long file = SYSCALL(SYS_openat, AT_FDCWD, FTR_TIME_OFFSETS, O_RDONLY | O_CLOEXEC);

	if (kernel_failed(file))
		return false;
	SYSCALL(SYS_read, file, facts.offsets, sizeof(facts.offsets) - 1);
	SYSCALL(SYS_close, file);
	SYSCALL(SYS_readlinkat, AT_FDCWD, FTR_OWN_TIME, facts.own, sizeof(facts.own));
	SYSCALL(SYS_readlinkat, AT_FDCWD, FTR_CHILDRENS_TIME, facts.childrens,
		sizeof(facts.childrens));
	return ftr_monotonic_offset(&facts, found);
}

static __attribute__((noinline, cold)) void check_namespace(uint64_t now)
{
	const uint64_t skew = skew_of_clocks();
	int64_t found;

	if (skew != __atomic_load_n(&skew_then, __ATOMIC_ACQUIRE) && read_offset(&found))
		__atomic_store_n(&offset, found, __ATOMIC_RELAXED);
	/* A thread that sees either of these stores, here or in clock_now, sees the offset too. */
	__atomic_store_n(&skew_then, skew, __ATOMIC_RELEASE);
	__atomic_store_n(&checked_at, now, __ATOMIC_RELEASE);
}

uint64_t clock_now(void)
{
	if (shared->clock == FTR_CLOCK_COUNTER)
		return ftr_counter_read();

	const uint64_t now = read_clock(CLOCK_MONOTONIC);

	if (now - __atomic_load_n(&checked_at, __ATOMIC_ACQUIRE) > RECHECK_NS)
		check_namespace(now);
	return now - (uint64_t)__atomic_load_n(&offset, __ATOMIC_RELAXED);
}

uint64_t clock_after(uint64_t ticks)
{
	uint64_t start = clock_now(), now;

	do
		now = clock_now();
	while (now - start < ticks);
	return now;
}
