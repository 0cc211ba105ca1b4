/* The definitions that this library's wrappers hide. */
#pragma once

#include <sys/types.h>

#define WRAPPED_FUNCTIONS(X)  \
	X(backtrace)          \
	X(clone)              \
	X(dlclose)            \
	X(dlmopen)            \
	X(dlopen)             \
	X(dlsym)              \
	X(dlvsym)             \
	X(execve)             \
	X(execveat)           \
	X(execvpe)            \
	X(_exit)              \
	X(_Fork)              \
	X(fexecve)            \
	X(getrlimit)          \
	X(mlockall)           \
	X(pidfd_spawn)        \
	X(pidfd_spawnp)       \
	X(popen)              \
	X(posix_spawn)        \
	X(posix_spawnp)       \
	X(prctl)              \
	X(prlimit)            \
	X(pthread_setname_np) \
	X(setrlimit)          \
	X(syscall)            \
	X(system)             \
	X(wait4)              \
	X(waitid)             \
	X(waitpid)            \
	X(wordexp)

enum wrapped_function {
#define AS_ENUMERATOR(name) WRAPPED_##name,
	WRAPPED_FUNCTIONS(AS_ENUMERATOR) WRAPPED_COUNT
};

/* glibc has had this since 2.39, like pidfd_spawn. With an older glibc it is NULL. */
pid_t pidfd_getpid(int descriptor) __attribute__((weak));

/* Returns NULL if libc is too old to have the function. */
void *next_definition(enum wrapped_function function);

#define NEXT(name) ((__typeof__(name) *)next_definition(WRAPPED_##name))

/* By these names one wrapper reaches another, even if the runtime was loaded after libc. */
#pragma GCC visibility push(hidden)
int own_execve(const char *path, char *const argv[], char *const envp[]);
int own_execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags);
int own_mlockall(int flags);
#pragma GCC visibility pop

#define OWN_NAME(name) \
	__asm__(".globl own_" #name "\n.hidden own_" #name "\n.set own_" #name ", " #name)
