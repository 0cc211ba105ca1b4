#include "record/ptrace/syscall_kinds.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <seccomp.h>

#include "base/proc.h"
#include "base/text.h"
#include "record/ptrace/interruptible.h"
#include "trace/annotation.h"
#include "trace/records.h"
#include "values/string_writer.h"

#define X32_BIT 0x40000000

/* Each name stands between blanks. */
static const char *const roles[] = {
	[SYSCALL_TRIVIAL] = (" getpid getppid gettid getuid geteuid getgid getegid rt_sigaction"
			     " rt_sigprocmask set_tid_address set_robust_list rseq "),
	[SYSCALL_OPEN] = " open openat ",
	[SYSCALL_CLOSE] = " close ",
	[SYSCALL_MAP] = " mmap ",
	[SYSCALL_REMAP] = " mprotect munmap ",
	[SYSCALL_EXEC] = " execve execveat ",
	[SYSCALL_CLONE] = " clone ",
	[SYSCALL_PTRACE] = " ptrace ",
	[SYSCALL_WRAPPED] = " vfork exit_group ",
};

static const struct {
	const char *arguments, *names;
} shapes[] = {
	{ "p", " open creat stat lstat stat64 lstat64 access execve chdir chroot mkdir rmdir unlink"
	       " readlink chmod chown lchown truncate mknod utime utimes statfs acct umount2 swapon"
	       " swapoff getxattr lgetxattr setxattr lsetxattr listxattr llistxattr removexattr"
	       " lremovexattr memfd_create " },
	{ "pp", " rename link symlink mount pivot_root " },
	{ "dp", " openat openat2 newfstatat fstatat64 statx faccessat faccessat2 execveat mkdirat"
		" mknodat unlinkat readlinkat fchmodat fchmodat2 fchownat utimensat futimesat"
		" name_to_handle_at inotify_add_watch open_tree " },
	{ "dpdp", " renameat renameat2 linkat " },
	{ "pdp", " symlinkat " },
	{ "d", " read write pread64 pwrite64 readv writev preadv pwritev close fstat fstatfs lseek"
	       " ioctl fcntl flock fsync fdatasync ftruncate fchdir fchmod fchown getdents64 dup"
	       " fadvise64 fallocate bind listen connect accept accept4 shutdown sendto sendmsg"
	       " recvfrom recvmsg epoll_wait epoll_pwait epoll_ctl " },
	{ "dd", " dup2 dup3 sendfile " },
	{ "----d", " mmap " },
};

void syscall_kinds_deinit(struct syscall_kinds *kinds)
{
	vector_each(kind, &kinds->all) {
		free((*kind)->name);
		free(*kind);
	}
	keyed_deinit(&kinds->all);
}

static struct syscall_kind *make_kind(uint32_t architecture, uint32_t number)
{
	if (architecture == SCMP_ARCH_X86_64 && number & X32_BIT)
		architecture = SCMP_ARCH_X32;

	/* The library gives negative numbers meanings of its own. */
	AUTO_FREE char *known = number > INT_MAX ?
					NULL :
					seccomp_syscall_resolve_num_arch(architecture, (int)number);
	AUTO_FREE char *word = text_format(" %s ", known ?: "?");
	struct syscall_kind *kind = NEW(struct syscall_kind);

	kind->name = known ? text_format(SYSCALL_PREFIX "%s", known) :
			     text_format(SYSCALL_PREFIX "%" PRIu32, number);
	kind->arguments = "";
	kind->rule = restart_rule_of(word);
	kind->is_native = architecture == seccomp_arch_native();
	kind->gives_address = strstr(" mmap mmap2 mremap brk shmat ", word);
	for (size_t role = SYSCALL_PLAIN + 1; role < COUNT_OF(roles); role++)
		if (strstr(roles[role], word))
			kind->role = role;
	for (size_t i = 0; i < COUNT_OF(shapes); i++)
		if (strstr(shapes[i].names, word))
			kind->arguments = shapes[i].arguments;
	return kind;
}

struct syscall_kind *syscall_kind_of(struct syscall_kinds *kinds, uint32_t architecture,
				     uint64_t number)
{
	struct syscall_kind **kind =
		keyed_get(&kinds->all, map_key(architecture, (uint32_t)number));

	return *kind = *kind ?: make_kind(architecture, (uint32_t)number);
}

/* NULL unless it can be read. The read stops short at a page that is not there. */
static char *read_path(pid_t tid, uint64_t address)
{
	char path[PATH_MAX];
	ssize_t size = proc_read_memory(tid, address, path, sizeof(path));

	return size > 0 ? must(strndup(path, (size_t)size)) : NULL;
}

char *syscall_path(const struct syscall *call, pid_t tid)
{
	const char *letter = strchr(call->kind->arguments, 'p');

	return letter ? read_path(tid, call->arguments[letter - call->kind->arguments]) : NULL;
}

static void put_number(byte_buffer *items, int number)
{
	AUTO_FREE char *text = text_format("%d", number);

	annotation_put(items, ANNOTATION_NUMBER, text, strlen(text));
}

void syscall_put_arguments(const struct syscall *call, pid_t tid, byte_buffer *items)
{
	for (size_t i = 0; call->kind->shows_arguments && call->kind->arguments[i]; i++) {
		const char letter = call->kind->arguments[i];
		const uint64_t value = call->arguments[i];
		AUTO_FREE char *path = letter == 'p' ? read_path(tid, value) : NULL;
		char text[2 * PATH_MAX];
		struct string_writer out = { .at = text, .end = text + sizeof(text) };

		if (path)
			string_put_quoted(&out, (const uint8_t *)path, strlen(path), false);
		else if (letter == 'p')
			string_put_pointer(&out, value);
		else if (letter != 'd')
			string_put_hex(&out, value);
		else if ((int)value == AT_FDCWD)
			string_put_text(&out, "AT_FDCWD");
		else
			string_put_integer(&out, (uint64_t)(int)value, true);
		annotation_put(items, ANNOTATION_ARGUMENT, text, (size_t)(out.at - text));
		if (letter == 'd' && (int)value == AT_FDCWD)
			put_number(items, AT_FDCWD);
	}
}

static const char *error_name(int error)
{
	/* Only a tracer sees these: a signal has interrupted the call, which may begin again. */
	static const char *const restarts[] = { "ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND",
						"ENOIOCTLCMD", "ERESTART_RESTARTBLOCK" };
	size_t restart = (size_t)(error - ERESTARTSYS);

	return restart < COUNT_OF(restarts) ? restarts[restart] : strerrorname_np(error);
}

void syscall_put_result(const struct syscall *call, int64_t result, bool failed, byte_buffer *items)
{
	const char *name = failed ? error_name((int)-result) : NULL;
	char text[32];
	struct string_writer out = { .at = text, .end = text + sizeof(text) };

	if (failed)
		string_put_text(&out, name ? "-" : "-E");
	if (name)
		string_put_text(&out, name);
	else if (failed)
		string_put_integer(&out, (uint64_t)-result, false);
	else if (call->kind->gives_address)
		string_put_hex(&out, (uint64_t)result);
	else
		string_put_integer(&out, (uint64_t)result, true);
	annotation_put(items, ANNOTATION_RESULT, text, (size_t)(out.at - text));
	if (failed)
		put_number(items, (int)result);
}
