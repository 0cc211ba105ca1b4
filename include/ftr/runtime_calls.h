/* The system calls that the runtime makes, by which a seccomp filter is judged. */
#pragma once

#include <fcntl.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef SYS_arch_prctl
#include <asm/prctl.h>
#endif

/* <sys/mman.h> defines this since glibc 2.35. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

/* Stands for an address, or another argument that a filter cannot sensibly test. */
#define FTR_ANY 0x10000

struct ftr_usual_call {
	short number;
	int arguments[4];
};

/* Without one of these a thread could not get a new chunk, or describe a new site. */
static const struct ftr_usual_call ftr_essential_calls[] = {
	{ SYS_futex, { FTR_ANY, FUTEX_WAIT } },
	{ SYS_futex, { FTR_ANY, FUTEX_WAKE, 1 } },
	{ SYS_rt_sigprocmask, { SIG_SETMASK, FTR_ANY, FTR_ANY, sizeof(uint64_t) } },
	{ SYS_mmap, { 0, FTR_ANY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS } },
	{ SYS_munmap, { FTR_ANY, FTR_ANY } },
	{ SYS_mprotect, { FTR_ANY, FTR_ANY, PROT_READ | PROT_WRITE } },
	{ SYS_getpid, { 0 } },
	{ SYS_gettid, { 0 } },
};

/* These may fail, but a runtime that does not know the filters would make them. */
static const struct ftr_usual_call ftr_other_calls[] = {
#ifdef SYS_arch_prctl
	{ SYS_arch_prctl, { ARCH_GET_FS, FTR_ANY } },
#endif
	{ SYS_shmctl, { FTR_ANY, IPC_STAT, FTR_ANY } },
	{ SYS_shmat, { FTR_ANY } },
	{ SYS_shmdt, { FTR_ANY } },
	{ SYS_madvise, { FTR_ANY, FTR_ANY, MADV_DONTDUMP } },
	{ SYS_madvise, { FTR_ANY, FTR_ANY, MADV_WIPEONFORK } },
	{ SYS_madvise, { FTR_ANY, FTR_ANY, MADV_POPULATE_WRITE } },
	{ SYS_mremap, { FTR_ANY, FTR_ANY, FTR_ANY, MREMAP_MAYMOVE | MREMAP_FIXED } },
	{ SYS_mprotect, { FTR_ANY, FTR_ANY, PROT_READ | PROT_EXEC } },
	{ SYS_mprotect, { FTR_ANY, FTR_ANY, PROT_READ | PROT_WRITE | PROT_EXEC } },
	{ SYS_rt_sigprocmask, { -1, FTR_ANY, 0, sizeof(uint64_t) } },
	{ SYS_prctl, { PR_GET_NAME, FTR_ANY } },
	{ SYS_process_vm_readv, { FTR_ANY, FTR_ANY, 1, FTR_ANY } },
	{ SYS_readlinkat, { AT_FDCWD, FTR_ANY, FTR_ANY, FTR_ANY } },
	{ SYS_newfstatat, { AT_FDCWD, FTR_ANY, FTR_ANY } },
	{ SYS_faccessat, { AT_FDCWD, FTR_ANY, R_OK } },
	{ SYS_getcwd, { FTR_ANY, FTR_ANY } },
	{ SYS_getppid, { 0 } },
	{ SYS_geteuid, { 0 } },
	{ SYS_clock_gettime, { CLOCK_MONOTONIC, FTR_ANY } },
};

static inline struct seccomp_data ftr_usual_call_data(const struct ftr_usual_call *usual)
{
	struct seccomp_data call = { .nr = usual->number };

	for (size_t i = 0; i < sizeof(usual->arguments) / sizeof(int); i++)
		call.args[i] = (uint64_t)(int64_t)usual->arguments[i];
	return call;
}
