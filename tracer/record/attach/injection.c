#include "record/attach/injection.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftr/attach.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "record/attach/refusals.h"
#include "record/attach/safe_point.h"
#include "record/launch/launch.h"

#define DATA_SIZE (8 * PATH_MAX)
#define MAX_ERROR_LENGTH 512
/* PR_GET_MDWE, which is newer than some systems' headers. */
#define GET_MEMORY_DENY_WRITE_EXECUTE 66
/* A library that is loaded later finds __gmon_start__ only if it is global. */
#define LOAD_FLAGS (RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE)

struct injection {
	struct borrowed borrowed;
	struct target *target;
	bool sees_runtime; /* by the path that we have it by, so the programs that it starts can too
			    */
};

static bool refuse(const struct injection *injection, const char *cause)
{
	const pid_t pid = injection->target->pid;

	if (!target_is_there(injection->target))
		return explain_halt(injection->borrowed.halt, "");
	if (injection->borrowed.is_lost)
		return fail(
			"cannot trace process %d: loading the runtime took over %d s, as when another thread holds the loader's lock; its thread will go on by itself",
			pid, PATIENCE_SECONDS);
	return fail("cannot trace process %d: %s", pid, cause);
}

static bool can_open(struct injection *injection, const char *path)
{
	AUTO_FREE char *inside = text_format("/proc/%d/root%s", injection->target->tid, path);
	struct stat ours, theirs;

	return !stat(path, &ours) && !stat(inside, &theirs) && ours.st_ino == theirs.st_ino &&
	       ours.st_dev == theirs.st_dev &&
	       !BORROWED_SYSCALL(&injection->borrowed, SYS_faccessat, (uint64_t)AT_FDCWD,
				 borrowed_put_text(&injection->borrowed, path), R_OK);
}

static bool call_dlopen(struct injection *injection, const char *path)
{
	struct borrowed *borrowed = &injection->borrowed;
	const struct target_file *libc = target_file_as(injection->target, FILE_LIBC);
	char error[MAX_ERROR_LENGTH + 1] = "";

	if (borrowed_call(borrowed, target_export(libc, "dlopen"),
			  borrowed_put_text(borrowed, path), LOAD_FLAGS, 0))
		return true;
	target_read(injection->target,
		    borrowed_call(borrowed, target_export(libc, "dlerror"), 0, 0, 0), error,
		    MAX_ERROR_LENGTH);

	AUTO_FREE char *cause = text_format(
		"it could not load the runtime: %s%s", error,
		strstr(error, "GLIBC_") ?
			"; its C library is older than ftr's, so use an ftr that was built for that one" :
		strstr(error, "static TLS") ?
			"; start it with GLIBC_TUNABLES=glibc.rtld.optional_static_tls=2048" :
		strstr(error, "failed to map") ?
			"; raise its limit on address space (prlimit --as), which must leave room for 600 MB" :
		strstr(error, "Too many open") ?
			"; raise its limit on descriptors (prlimit --nofile)" :
		strstr(error, "No such file") ? "; it needs /proc in its root folder" :
						"");

	return refuse(injection, cause);
}

static bool copy_file(const char *from, const char *to)
{
	const int in = open(from, O_RDONLY | O_CLOEXEC), out = open(to, O_WRONLY | O_CLOEXEC);
	ssize_t sent;

	while ((sent = sendfile(out, in, NULL, INT32_MAX)) > 0)
		continue;
	close(in);
	close(out);
	return !sent;
}

/* The name is that of no other file of the program's, and of none of a debugger's. */
static bool load_copy(struct injection *injection, const char *path)
{
	struct borrowed *borrowed = &injection->borrowed;
	AUTO_FREE char *name = text_format("ftr/%s", text_basename(path));
	const int64_t tid = BORROWED_SYSCALL(borrowed, SYS_gettid, 0);
	const int64_t fd = BORROWED_SYSCALL(borrowed, SYS_memfd_create,
					    borrowed_put_text(borrowed, name), MFD_CLOEXEC);
	AUTO_FREE char *outside = text_format("/proc/%d/fd/%d", borrowed->thread->tid, (int)fd);
	/* The loader takes a name that it has seen for the same file, so the two libraries' differ.
	 */
	AUTO_FREE char *inside =
		text_format("/proc/self/task/%d/fd/%s%d", (int)tid,
			    text_ends_with(path, PYTHON_RUNTIME) ? "./" : "", (int)fd);

	errno = (int)-fd;

	const bool is_copied = fd >= 0 && copy_file(path, outside);
	AUTO_FREE char *cause = text_format("the runtime could not be copied into it: %m");
	const bool is_loaded =
		is_copied ? call_dlopen(injection, inside) : refuse(injection, cause);

	if (fd >= 0)
		BORROWED_SYSCALL(borrowed, SYS_close, (uint64_t)fd);
	return is_loaded;
}

static bool load(struct injection *injection, const char *path, enum file_role role)
{
	const bool is_visible = can_open(injection, path);

	injection->sees_runtime &= is_visible;
	if (target_file_as(injection->target, role))
		return true;
	if (!(is_visible ? call_dlopen : load_copy)(injection, path))
		return false;
	target_refresh(injection->target);
	return true;
}

static bool join(struct injection *injection, const char *preload)
{
	const struct shared_segment *segment = injection->borrowed.halt->plans->segment;
	const uint64_t attach =
		target_export(target_file_as(injection->target, FILE_RUNTIME), "ftr_attach");
	AUTO_FREE char *entry = text_format(FTR_SESSION_VARIABLE "=%d:%" PRIu64 ":%s", segment->id,
					    segment->nonce, injection->sees_runtime ? preload : "");

	return (attach && borrowed_call(&injection->borrowed, attach, FTR_ATTACH_PREPARE,
					borrowed_put_text(&injection->borrowed, entry), 0)) ||
	       refuse(injection,
		      "it could not map the recorder's shared memory; see its 'ulimit -v', and whether a security module forbids shmat");
}

uint64_t python_in(const struct target *target)
{
	uint64_t address = 0;

	vector_each(file, &target->files)
		address = address ?:
				  file->is_executable || strstr(file->path, "python") ?
				  target_export(file, "Py_GetVersion") :
				  0;
	return address;
}

static bool start_python(struct injection *injection)
{
	const uint64_t attach = target_export(
		target_file_as(injection->target, FILE_PYTHON_RUNTIME), "ftr_python_attach");

	return (attach &&
		borrowed_call(&injection->borrowed, attach, python_in(injection->target), 0, 0)) ||
	       refuse(injection,
		      "its Python is older than CPython 3.9, or could not start a thread; leave out --python");
}

static bool load_all(struct injection *injection, bool with_python)
{
	AUTO_FREE char *runtime = launch_find_library(launch_runtime_for(injection->target->pid));
	AUTO_FREE char *python = with_python ? launch_find_library(PYTHON_RUNTIME) : NULL;
	AUTO_FREE char *preload =
		text_format("%s%s%s", runtime ?: "", python ? " " : "", python ?: "");

	/* LD_PRELOAD has no quoting. */
	injection->sees_runtime = runtime && !strpbrk(runtime, " :$");
	return runtime && (python || !with_python) && load(injection, runtime, FILE_RUNTIME) &&
	       (!python || load(injection, python, FILE_PYTHON_RUNTIME)) &&
	       join(injection, preload) && (!python || start_python(injection));
}

static bool borrow(struct injection *injection, struct halt *halt, struct held_thread *thread,
		   struct libc_places libc)
{
	AUTO_FREE char *obstacle = sandbox_obstacle(thread->tid);
	const uint64_t locked = proc_locked_memory(thread->tid);

	if (obstacle)
		return refuse(injection, obstacle);
	if (!borrowed_begin(&injection->borrowed, halt, thread, libc, DATA_SIZE)) {
		AUTO_FREE char *cause = text_format(
			"it could not map a page of code: %m; see its limits, and any security module");

		return refuse(injection, cause);
	}
	if (patch_choice_patches(halt->plans->choice) &&
	    BORROWED_SYSCALL(&injection->borrowed, SYS_prctl, GET_MEMORY_DENY_WRITE_EXECUTE) > 0)
		return refuse(
			injection,
			"it forbids new code (systemd: MemoryDenyWriteExecute=), so it cannot be patched; lift that, or use --syscalls or samples");
	return proc_locked_memory(thread->tid) <= locked ||
	       refuse(injection,
		      "it locks all the memory that it maps (mlockall), and the tracer's is too large for that; start it under 'ftr record --trace off' instead");
}

bool inject_runtime(struct halt *halt, struct libc_places libc, bool with_python)
{
	struct injection injection = { .borrowed.halt = halt, .target = halt->target };
	struct held_thread *thread = safe_point_find(halt);

	if (!thread)
		return explain_halt(
			halt,
			"surely outside malloc and the loader, on a stack of its own that could be unwound");

	const bool is_loaded =
		borrow(&injection, halt, thread, libc) && load_all(&injection, with_python);

	borrowed_end(&injection.borrowed);
	halt_end(halt);
	return is_loaded;
}
