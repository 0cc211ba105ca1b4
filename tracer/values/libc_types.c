#include "values/libc_types.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"

#define SOCKET_TYPE_BITS 0xf

#define VALUE(name)                        \
	{                                  \
#name, (uint64_t)(name), 0 \
	}
#define FLAG(name)                \
	{                         \
#name, name, name \
	}
#define PART(name, mask)          \
	{                         \
#name, name, mask \
	}

#define CONSTANTS(name, are_flags, ...)                                \
	static const struct constant name##_items[] = { __VA_ARGS__ }; \
	static const struct constants name = { name##_items, COUNT_OF(name##_items), are_flags }
#define VALUES(name, ...) CONSTANTS(name, false, __VA_ARGS__)
#define FLAGS(name, ...) CONSTANTS(name, true, __VA_ARGS__)

/* All values are those of this machine, where the traced program runs too. */
#if defined(__x86_64__)
#define MAP_FLAGS_OF_CPU FLAG(MAP_32BIT)
#define PROTECTIONS_OF_CPU
#elif defined(__aarch64__)
#define MAP_FLAGS_OF_CPU
#define PROTECTIONS_OF_CPU FLAG(PROT_BTI), FLAG(PROT_MTE)
#endif

FLAGS(open_flags, PART(O_RDONLY, O_ACCMODE), PART(O_WRONLY, O_ACCMODE), PART(O_RDWR, O_ACCMODE),
      FLAG(O_CREAT), FLAG(O_EXCL), FLAG(O_NOCTTY), FLAG(O_TRUNC), FLAG(O_APPEND), FLAG(O_NONBLOCK),
      FLAG(O_SYNC), FLAG(O_DSYNC), FLAG(O_ASYNC), FLAG(O_DIRECT), FLAG(O_TMPFILE),
      FLAG(O_DIRECTORY), FLAG(O_NOFOLLOW), FLAG(O_NOATIME), FLAG(O_PATH), FLAG(O_CLOEXEC));
FLAGS(fd_flags, FLAG(O_NONBLOCK), FLAG(O_DIRECT), FLAG(O_CLOEXEC));
VALUES(directories, VALUE(AT_FDCWD));
FLAGS(at_flags, FLAG(AT_SYMLINK_NOFOLLOW), FLAG(AT_SYMLINK_FOLLOW), FLAG(AT_NO_AUTOMOUNT),
      FLAG(AT_EMPTY_PATH));
FLAGS(unlink_flags, FLAG(AT_REMOVEDIR));
FLAGS(access_flags, FLAG(AT_EACCESS), FLAG(AT_SYMLINK_NOFOLLOW), FLAG(AT_EMPTY_PATH));
FLAGS(access_modes, VALUE(F_OK), FLAG(R_OK), FLAG(W_OK), FLAG(X_OK));
VALUES(origins, VALUE(SEEK_SET), VALUE(SEEK_CUR), VALUE(SEEK_END), VALUE(SEEK_DATA),
       VALUE(SEEK_HOLE));
VALUES(fcntl_commands, VALUE(F_DUPFD), VALUE(F_DUPFD_CLOEXEC), VALUE(F_GETFD), VALUE(F_SETFD),
       VALUE(F_GETFL), VALUE(F_SETFL), VALUE(F_GETLK), VALUE(F_SETLK), VALUE(F_SETLKW),
       VALUE(F_GETOWN), VALUE(F_SETOWN), VALUE(F_OFD_GETLK), VALUE(F_OFD_SETLK),
       VALUE(F_OFD_SETLKW), VALUE(F_GETPIPE_SZ), VALUE(F_SETPIPE_SZ), VALUE(F_ADD_SEALS),
       VALUE(F_GET_SEALS));
VALUES(ioctl_requests, VALUE(TCGETS), VALUE(TCSETS), VALUE(TIOCGWINSZ), VALUE(TIOCSWINSZ),
       VALUE(TIOCGPGRP), VALUE(TIOCSPGRP), VALUE(FIONREAD), VALUE(FIONBIO), VALUE(FIOCLEX),
       VALUE(FIONCLEX));
FLAGS(lock_operations, FLAG(LOCK_SH), FLAG(LOCK_EX), FLAG(LOCK_UN), FLAG(LOCK_NB));
VALUES(buffer_modes, VALUE(_IOFBF), VALUE(_IOLBF), VALUE(_IONBF));
FLAGS(protections, VALUE(PROT_NONE), FLAG(PROT_READ), FLAG(PROT_WRITE), FLAG(PROT_EXEC),
      FLAG(PROT_GROWSDOWN), PROTECTIONS_OF_CPU);
FLAGS(map_flags, PART(MAP_SHARED, MAP_TYPE), PART(MAP_PRIVATE, MAP_TYPE),
      PART(MAP_SHARED_VALIDATE, MAP_TYPE), FLAG(MAP_FIXED), FLAG(MAP_ANONYMOUS),
      FLAG(MAP_GROWSDOWN), FLAG(MAP_DENYWRITE), FLAG(MAP_LOCKED), FLAG(MAP_NORESERVE),
      FLAG(MAP_POPULATE), FLAG(MAP_NONBLOCK), FLAG(MAP_STACK), FLAG(MAP_HUGETLB),
      FLAG(MAP_FIXED_NOREPLACE), MAP_FLAGS_OF_CPU);
VALUES(mappings, VALUE(MAP_FAILED));
FLAGS(remap_flags, FLAG(MREMAP_MAYMOVE), FLAG(MREMAP_FIXED));
FLAGS(sync_flags, FLAG(MS_ASYNC), FLAG(MS_SYNC), FLAG(MS_INVALIDATE));
VALUES(advice, VALUE(MADV_NORMAL), VALUE(MADV_RANDOM), VALUE(MADV_SEQUENTIAL), VALUE(MADV_WILLNEED),
       VALUE(MADV_DONTNEED), VALUE(MADV_FREE), VALUE(MADV_REMOVE), VALUE(MADV_DONTFORK),
       VALUE(MADV_DOFORK), VALUE(MADV_HUGEPAGE), VALUE(MADV_NOHUGEPAGE), VALUE(MADV_DONTDUMP),
       VALUE(MADV_DODUMP), VALUE(MADV_WIPEONFORK));
VALUES(signals, VALUE(SIGHUP), VALUE(SIGINT), VALUE(SIGQUIT), VALUE(SIGILL), VALUE(SIGTRAP),
       VALUE(SIGABRT), VALUE(SIGBUS), VALUE(SIGFPE), VALUE(SIGKILL), VALUE(SIGUSR1), VALUE(SIGSEGV),
       VALUE(SIGUSR2), VALUE(SIGPIPE), VALUE(SIGALRM), VALUE(SIGTERM), VALUE(SIGSTKFLT),
       VALUE(SIGCHLD), VALUE(SIGCONT), VALUE(SIGSTOP), VALUE(SIGTSTP), VALUE(SIGTTIN),
       VALUE(SIGTTOU), VALUE(SIGURG), VALUE(SIGXCPU), VALUE(SIGXFSZ), VALUE(SIGVTALRM),
       VALUE(SIGPROF), VALUE(SIGWINCH), VALUE(SIGIO), VALUE(SIGPWR), VALUE(SIGSYS));
VALUES(handlers, VALUE(SIG_DFL), VALUE(SIG_IGN), VALUE(SIG_ERR));
VALUES(mask_changes, VALUE(SIG_BLOCK), VALUE(SIG_UNBLOCK), VALUE(SIG_SETMASK));
FLAGS(wait_flags, FLAG(WNOHANG), FLAG(WUNTRACED), FLAG(WCONTINUED), FLAG(__WALL));
VALUES(families, VALUE(AF_UNSPEC), VALUE(AF_UNIX), VALUE(AF_INET), VALUE(AF_INET6),
       VALUE(AF_NETLINK), VALUE(AF_PACKET), VALUE(AF_VSOCK));
FLAGS(socket_types, PART(SOCK_STREAM, SOCKET_TYPE_BITS), PART(SOCK_DGRAM, SOCKET_TYPE_BITS),
      PART(SOCK_RAW, SOCKET_TYPE_BITS), PART(SOCK_SEQPACKET, SOCKET_TYPE_BITS), FLAG(SOCK_NONBLOCK),
      FLAG(SOCK_CLOEXEC));
VALUES(socket_levels, VALUE(SOL_SOCKET), VALUE(IPPROTO_IP), VALUE(IPPROTO_TCP), VALUE(IPPROTO_UDP),
       VALUE(IPPROTO_IPV6));
FLAGS(message_flags, FLAG(MSG_OOB), FLAG(MSG_PEEK), FLAG(MSG_DONTROUTE), FLAG(MSG_TRUNC),
      FLAG(MSG_DONTWAIT), FLAG(MSG_EOR), FLAG(MSG_WAITALL), FLAG(MSG_ERRQUEUE), FLAG(MSG_NOSIGNAL),
      FLAG(MSG_MORE), FLAG(MSG_CMSG_CLOEXEC));
VALUES(shutdowns, VALUE(SHUT_RD), VALUE(SHUT_WR), VALUE(SHUT_RDWR));
FLAGS(epoll_flags, FLAG(EPOLL_CLOEXEC));
VALUES(epoll_operations, VALUE(EPOLL_CTL_ADD), VALUE(EPOLL_CTL_MOD), VALUE(EPOLL_CTL_DEL));
FLAGS(load_flags, FLAG(RTLD_LAZY), FLAG(RTLD_NOW), FLAG(RTLD_NOLOAD), FLAG(RTLD_DEEPBIND),
      FLAG(RTLD_GLOBAL), FLAG(RTLD_NODELETE));
VALUES(handles, VALUE(RTLD_DEFAULT), VALUE(RTLD_NEXT));
VALUES(clocks, VALUE(CLOCK_REALTIME), VALUE(CLOCK_MONOTONIC), VALUE(CLOCK_PROCESS_CPUTIME_ID),
       VALUE(CLOCK_THREAD_CPUTIME_ID), VALUE(CLOCK_MONOTONIC_RAW), VALUE(CLOCK_REALTIME_COARSE),
       VALUE(CLOCK_MONOTONIC_COARSE), VALUE(CLOCK_BOOTTIME), VALUE(CLOCK_TAI));
FLAGS(timer_flags, FLAG(TIMER_ABSTIME));
VALUES(resources, VALUE(RLIMIT_CPU), VALUE(RLIMIT_FSIZE), VALUE(RLIMIT_DATA), VALUE(RLIMIT_STACK),
       VALUE(RLIMIT_CORE), VALUE(RLIMIT_RSS), VALUE(RLIMIT_NPROC), VALUE(RLIMIT_NOFILE),
       VALUE(RLIMIT_MEMLOCK), VALUE(RLIMIT_AS));
VALUES(settings, VALUE(_SC_ARG_MAX), VALUE(_SC_CLK_TCK), VALUE(_SC_OPEN_MAX), VALUE(_SC_PAGESIZE),
       VALUE(_SC_NPROCESSORS_CONF), VALUE(_SC_NPROCESSORS_ONLN), VALUE(_SC_PHYS_PAGES));
VALUES(categories, VALUE(LC_ALL), VALUE(LC_COLLATE), VALUE(LC_CTYPE), VALUE(LC_MESSAGES),
       VALUE(LC_MONETARY), VALUE(LC_NUMERIC), VALUE(LC_TIME));
VALUES(errors, VALUE(EPERM), VALUE(ENOENT), VALUE(ESRCH), VALUE(EINTR), VALUE(EIO), VALUE(EBADF),
       VALUE(ECHILD), VALUE(EAGAIN), VALUE(ENOMEM), VALUE(EACCES), VALUE(EFAULT), VALUE(EBUSY),
       VALUE(EEXIST), VALUE(ENOTDIR), VALUE(EISDIR), VALUE(EINVAL), VALUE(EMFILE), VALUE(ENOSPC),
       VALUE(EPIPE), VALUE(ERANGE), VALUE(EDEADLK), VALUE(ENOSYS), VALUE(ENOTSUP),
       VALUE(ECONNRESET), VALUE(ECONNREFUSED), VALUE(ETIMEDOUT), VALUE(EOWNERDEAD));

#define TYPE(word, kind, size, ...)                                         \
	{                                                                   \
		.name = #word, .type = SCALAR_TYPE(kind, size, __VA_ARGS__) \
	}
#define ONE_OF(name) TYPE(name, TYPE_ENUM, sizeof(int), .is_signed = true, .constants = &(name))
#define SOME_OF(name) TYPE(name, TYPE_ENUM, sizeof(int), .constants = &(name))

static const struct libc_type types[] = {
	TYPE(int, TYPE_INTEGER, sizeof(int), .is_signed = true),
	TYPE(unsigned, TYPE_INTEGER, sizeof(int)),
	TYPE(long, TYPE_INTEGER, sizeof(long), .is_signed = true),
	TYPE(size, TYPE_INTEGER, sizeof(size_t)),
	TYPE(char, TYPE_CHAR, 1),
	TYPE(mode, TYPE_OCTAL, sizeof(mode_t)),
	TYPE(hex, TYPE_HEX, WORD_SIZE),
	TYPE(float, TYPE_FLOAT, sizeof(float)),
	TYPE(double, TYPE_FLOAT, sizeof(double)),
	TYPE(extended, TYPE_FLOAT, LONG_DOUBLE_SIZE),
	TYPE(ptr, TYPE_POINTER, WORD_SIZE),
	TYPE(text, TYPE_TEXT_POINTER, WORD_SIZE),
	TYPE(code, TYPE_CODE_POINTER, WORD_SIZE),
	TYPE(type, TYPE_TYPE_POINTER, WORD_SIZE),
	TYPE(void, TYPE_VOID, 0),
	{ "buffer", SCALAR_TYPE(TYPE_TEXT_POINTER, WORD_SIZE), ROLE_BUFFER },
	{ "limited", SCALAR_TYPE(TYPE_TEXT_POINTER, WORD_SIZE), ROLE_LIMITED },
	{ "length", SCALAR_TYPE(TYPE_INTEGER, sizeof(size_t)), ROLE_LENGTH },
	{ "factor", SCALAR_TYPE(TYPE_INTEGER, sizeof(size_t)), ROLE_FACTOR },
	{ "creation_mode", SCALAR_TYPE(TYPE_OCTAL, sizeof(mode_t)), ROLE_CREATION_MODE },
	TYPE(mappings, TYPE_POINTER, WORD_SIZE, .constants = &mappings),
	TYPE(handles, TYPE_POINTER, WORD_SIZE, .constants = &handles),
	TYPE(handlers, TYPE_CODE_POINTER, WORD_SIZE, .constants = &handlers),
	TYPE(ioctl_requests, TYPE_HEX, sizeof(int), .constants = &ioctl_requests),
	SOME_OF(open_flags),
	SOME_OF(fd_flags),
	ONE_OF(directories),
	SOME_OF(at_flags),
	SOME_OF(unlink_flags),
	SOME_OF(access_flags),
	SOME_OF(access_modes),
	ONE_OF(origins),
	ONE_OF(fcntl_commands),
	SOME_OF(lock_operations),
	ONE_OF(buffer_modes),
	SOME_OF(protections),
	SOME_OF(map_flags),
	SOME_OF(remap_flags),
	SOME_OF(sync_flags),
	ONE_OF(advice),
	ONE_OF(signals),
	ONE_OF(mask_changes),
	SOME_OF(wait_flags),
	ONE_OF(families),
	SOME_OF(socket_types),
	ONE_OF(socket_levels),
	SOME_OF(message_flags),
	ONE_OF(shutdowns),
	SOME_OF(epoll_flags),
	ONE_OF(epoll_operations),
	SOME_OF(load_flags),
	ONE_OF(clocks),
	SOME_OF(timer_flags),
	ONE_OF(resources),
	ONE_OF(settings),
	ONE_OF(categories),
	ONE_OF(errors),
};

const struct libc_type *libc_type_named(const char *name, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (!strncmp(types[i].name, name, length) && !types[i].name[length])
			return &types[i];
	abort();
}
