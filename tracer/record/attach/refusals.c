#include "record/attach/refusals.h"

#include <errno.h>
#include <ftr/runtime_calls.h>
#include <ftr/seccomp_filter.h>
#include <seccomp.h>
#include <sys/ptrace.h>

#include "base/text.h"
#include "base/units.h"
#include "record/ptrace/stops.h"
#include "symbols/program/program.h"

#define SAMPLES_WORK "without -P, --force and --python, -p takes samples and needs no runtime"

/* What borrowing a thread and dlopen need, besides the runtime's own. */
static const struct ftr_usual_call loading_calls[] = {
	{ SYS_rt_sigreturn, { 0 } },
	{ SYS_ppoll, { 0, 0, FTR_ANY } },
	{ SYS_mmap, { 0, FTR_ANY, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS } },
	{ SYS_shmctl, { FTR_ANY, IPC_STAT, FTR_ANY } },
	{ SYS_shmat, { FTR_ANY } },
	{ SYS_faccessat, { AT_FDCWD, FTR_ANY, R_OK } },
	{ SYS_memfd_create, { FTR_ANY, MFD_CLOEXEC } },
	{ SYS_openat, { AT_FDCWD, FTR_ANY, O_RDONLY | O_CLOEXEC } },
	{ SYS_read, { FTR_ANY, FTR_ANY, FTR_ANY } },
	{ SYS_pread64, { FTR_ANY, FTR_ANY, FTR_ANY } },
	{ SYS_fstat, { FTR_ANY, FTR_ANY } },
	{ SYS_close, { FTR_ANY } },
	{ SYS_brk, { FTR_ANY } },
};

bool check_machine(pid_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/exe", pid);

	if (own_machine() != &x86_64_machine)
		return fail(
			"cannot trace process %d: ftr attaches only on x86-64; start the program under 'ftr record --trace off' instead, or give -p alone for samples",
			pid);
	return program_inspect(path).kind != PROGRAM_32_BIT ||
	       fail("cannot trace process %d: it %s; -p alone takes samples", pid,
		    program_obstacle(PROGRAM_32_BIT));
}

static bool check_libc(const struct target *target, struct libc_places *libc)
{
	const struct target_file *program = target_executable(target);
	GElf_Phdr loader;

	if (libc_places_find(libc, target) &&
	    target_export(target_file_as(target, FILE_LIBC), "dlopen"))
		return true;
	if (program && program->binary && !binary_find_segment(program->binary, PT_INTERP, &loader))
		return fail(
			"cannot trace process %d: it is statically linked, so it cannot load the runtime; link it dynamically, or use --syscalls; " SAMPLES_WORK,
			target->pid);
	vector_each(file, &target->files)
		if (!file->binary && text_starts_with(text_basename(file->path), "libc.so"))
			return fail(
				"cannot trace process %d: its %s has been replaced since it started, and only root can still read the old one; restart it, or run ftr as root",
				target->pid, file->path);
	return fail(
		"cannot trace process %d: it has another C library than the runtime needs, which is glibc 2.34 or later; use --syscalls; " SAMPLES_WORK,
		target->pid);
}

bool check_target(const struct target *target, struct libc_places *libc)
{
	const pid_t tracer = proc_lineage(target->tid).tracer;

	if (tracer)
		return explain_ptrace_refusal(target->tid, EPERM, true);
	if (proc_status(target->tid).is_stopped)
		return fail("cannot trace process %d: it is stopped; 'kill -CONT %d' continues it",
			    target->pid, target->pid);
	if (proc_has_shadow_stack(target->tid))
		return fail(
			"cannot trace process %d: a hardware shadow stack guards its returns; start it with GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK",
			target->pid);
	vector_each(file, &target->files)
		if (is_tracer_library(file->path) && !file->binary)
			return fail(
				"cannot trace process %d: it holds the runtime of another build of ftr; use that build, or restart the process",
				target->pid);
	return check_libc(target, libc);
}

typedef VECTOR(struct sock_filter) filter_code;

/* The first of the calls that the filter does not allow, or -1. */
static int first_forbidden(const filter_code *filter, const struct ftr_usual_call *calls,
			   size_t count, bool may_fail)
{
	for (size_t i = 0; i < count; i++) {
		struct seccomp_data call = ftr_usual_call_data(&calls[i]);

		call.arch = seccomp_arch_native();

		const uint32_t action = ftr_seccomp_filter_run(filter->items, filter->count, &call);

		if (!ftr_seccomp_allows(action) && !(may_fail && action == SECCOMP_RET_ERRNO))
			return calls[i].number;
	}
	return -1;
}

static char *judge_filter(const filter_code *filter)
{
	int call = first_forbidden(filter, loading_calls, COUNT_OF(loading_calls), false);

	if (call < 0)
		call = first_forbidden(filter, ftr_essential_calls, COUNT_OF(ftr_essential_calls),
				       false);
	if (call < 0)
		call = first_forbidden(filter, ftr_other_calls, COUNT_OF(ftr_other_calls), true);
	if (call < 0)
		return NULL;

	AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(seccomp_arch_native(), call);

	return text_format(
		"its seccomp filter forbids %s, which the runtime needs; allow that (systemd: SystemCallFilter=), or use --syscalls",
		name);
}

char *sandbox_obstacle(pid_t tid)
{
	/* As many filters as we have are taken to be ours, as in one container. */
	if (!proc_has_own_filter(tid))
		return NULL;
	for (uintptr_t index = 0;; index++) {
		const long length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, (void *)index, NULL);
		AUTO_FREE filter_code filter = { 0 };

		if (length < 0 && errno == ENOENT && index)
			return NULL;
		if (length <= 0)
			return text_copy(
				"it has a seccomp filter, which could kill it for the runtime's system calls, and ftr may not read it; run ftr as root, outside any container, or use --syscalls");
		vector_grow(&filter, (size_t)length);
		ptrace(PTRACE_SECCOMP_GET_FILTER, tid, (void *)index, filter.items);

		char *obstacle = judge_filter(&filter);

		if (obstacle)
			return obstacle;
	}
}

bool explain_halt(const struct halt *halt, const char *wanted)
{
	const pid_t pid = halt->target->pid;

	if (halt->refusal)
		return explain_ptrace_refusal(halt->refused, halt->refusal, true);
	if (!target_is_there(halt->target))
		return fail("cannot trace process %d: it has just ended, or run another program",
			    pid);
	vector_each(thread, &halt->threads)
		if (thread->tid && !thread->is_stopped)
			return fail(
				"cannot trace process %d: its thread %d did not stop within %d s, as in an uninterruptible sleep; the process is unchanged, so try again",
				pid, thread->tid, PATIENCE_SECONDS);
	return fail(
		"cannot trace process %d: within %d s, no thread was %s; the process is unchanged, so try again",
		pid, PATIENCE_SECONDS, wanted);
}
