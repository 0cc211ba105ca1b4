#include "values/libc_signatures.h"

#include <assert.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>

#include "values/libc_types.h"

#define MAX_PARAMETERS 8

/*
 * Each row is RESULT NAME...(PARAMETER...), in the types of libc_types.c. A buffer that a function
 * writes to is a ptr, since it holds no text at the entry.
 */
static const char *const libc_table[] = {
	/* Memory */
	"ptr malloc valloc(size)",
	"ptr calloc aligned_alloc memalign(size size)",
	"ptr realloc(ptr size)",
	"ptr reallocarray(ptr size size)",
	"errors posix_memalign(ptr size size)",
	"void free(ptr)",
	"ptr _Znwm _Znam __cxa_allocate_exception(size)",
	"ptr _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t(size ptr)",
	"ptr _ZnwmSt11align_val_t _ZnamSt11align_val_t(size size)",
	"void _ZdlPv _ZdaPv(ptr)",
	"void _ZdlPvm _ZdaPvm _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t(ptr size)",
	"mappings mmap mmap64(ptr size protections map_flags int long)",
	"mappings mremap(ptr size size remap_flags ...)",
	"int munmap mlock munlock(ptr size)",
	"int mprotect(ptr size protections)",
	"int madvise(ptr size advice)",
	"int msync(ptr size sync_flags)",
	"ptr sbrk(long)",
	"ptr memcpy memmove mempcpy(ptr ptr size)",
	"ptr __memcpy_chk __memmove_chk __mempcpy_chk(ptr ptr size size)",
	"ptr memset(ptr int size)",
	"ptr __memset_chk(ptr int size size)",
	"int memcmp bcmp(buffer buffer length)",
	"ptr memchr memrchr(ptr char size)",
	/* Strings */
	"size strlen(text)",
	"size strnlen(limited length)",
	"int strcmp strcasecmp strcoll(text text)",
	"int strncmp strncasecmp(limited limited length)",
	"text strcpy strcat(ptr text)",
	"text __strcpy_chk __strcat_chk(ptr text size)",
	"ptr stpcpy(ptr text)",
	"ptr __stpcpy_chk(ptr text size)",
	"ptr strncpy stpncpy strncat(ptr limited length)",
	"ptr __strncpy_chk __strncat_chk(ptr limited length size)",
	"text strdup getenv secure_getenv basename __xpg_basename dirname mkdtemp(text)",
	"text strndup(limited length)",
	"text strchr strrchr strchrnul(text char)",
	"text strstr strcasestr strpbrk strtok(text text)",
	"text strtok_r(text text ptr)",
	"text strsep(ptr text)",
	"size strspn strcspn(text text)",
	"text strerror(errors)",
	"text strsignal(signals)",
	"int toupper tolower abs putchar isatty close dup fsync fdatasync fchdir(int)",
	"int atoi puts unlink rmdir remove chdir system unsetenv putenv mkstemp mkstemp64(text)",
	"long atol atoll(text)",
	"double atof(text)",
	"long strtol strtoll __isoc23_strtol __isoc23_strtoll(text ptr int)",
	"size strtoul strtoull __isoc23_strtoul __isoc23_strtoull(text ptr int)",
	"double strtod(text ptr)",
	"float strtof(text ptr)",
	"extended strtold(text ptr)",
	"text setlocale(categories text)",
	"void qsort(ptr size size code)",
	"ptr bsearch(ptr ptr size size code)",
	/* Streams */
	"int printf scanf __isoc99_scanf __isoc23_scanf(text ...)",
	"int __printf_chk(int text ...)",
	"int fprintf sprintf asprintf fscanf __isoc99_fscanf __isoc23_fscanf(ptr text ...)",
	"int __fprintf_chk __asprintf_chk(ptr int text ...)",
	"int __sprintf_chk(ptr int size text ...)",
	"int snprintf(ptr size text ...)",
	"int __snprintf_chk(ptr size int size text ...)",
	"int dprintf(int text ...)",
	"int vprintf(text ptr)",
	"int vfprintf vsprintf vasprintf(ptr text ptr)",
	"int __vfprintf_chk(ptr int text ptr)",
	"int vsnprintf(ptr size text ptr)",
	"int __vsnprintf_chk(ptr size int size text ptr)",
	"int sscanf __isoc99_sscanf __isoc23_sscanf(text text ...)",
	"ptr fopen fopen64 popen(text text)",
	"ptr freopen freopen64(text text ptr)",
	"ptr fdopen(int text)",
	"int fclose pclose fflush fileno feof ferror fgetc getc closedir(ptr)",
	"size fread fread_unlocked(ptr size size ptr)",
	"size __fread_chk(ptr size size size ptr)",
	"size fwrite fwrite_unlocked(buffer factor length ptr)",
	"text fgets(ptr int ptr)",
	"text __fgets_chk(ptr size int ptr)",
	"long getline(ptr ptr ptr)",
	"long getdelim __getdelim(ptr ptr char ptr)",
	"int fputs fputs_unlocked(text ptr)",
	"int fputc putc(char ptr)",
	"int fseek fseeko fseeko64(ptr long origins)",
	"long ftell ftello ftello64 time mktime(ptr)",
	"int setvbuf(ptr ptr buffer_modes size)",
	"void perror(text)",
	"void rewind clearerr freeaddrinfo pthread_exit(ptr)",
	/* Files */
	"int open open64 shm_open(text open_flags creation_mode)",
	"int __open_2 __open64_2(text open_flags)",
	"int openat openat64(directories text open_flags creation_mode)",
	"int __openat_2 __openat64_2(directories text open_flags)",
	"int creat creat64 mkdir mkfifo chmod(text mode)",
	"int mkdirat(directories text mode)",
	"int fchmod(int mode)",
	"mode umask(mode)",
	"long read getdents64(int ptr size)",
	"long __read_chk(int ptr size size)",
	"long write(int buffer length)",
	"long pread pread64(int ptr size long)",
	"long __pread_chk __pread64_chk(int ptr size long size)",
	"long pwrite pwrite64(int buffer length long)",
	"long readv writev(int ptr int)",
	"long lseek lseek64(int long origins)",
	"int access(text access_modes)",
	"int faccessat(directories text access_modes access_flags)",
	"int stat stat64 lstat lstat64(text ptr)",
	"int fstat fstat64(int ptr)",
	"int fstatat fstatat64(directories text ptr at_flags)",
	"int unlinkat(directories text unlink_flags)",
	"int rename link symlink(text text)",
	"int renameat(directories text directories text)",
	"long readlink(text ptr size)",
	"text realpath(text ptr)",
	"text __realpath_chk(text ptr size)",
	"text getcwd(ptr size)",
	"int chown lchown(text int int)",
	"int truncate truncate64(text long)",
	"int ftruncate ftruncate64(int long)",
	"int fcntl fcntl64(int fcntl_commands ...)",
	"int ioctl(int ioctl_requests ...)",
	"int flock(int lock_operations)",
	"int dup2 listen setpgid(int int)",
	"int dup3(int int fd_flags)",
	"int pipe sigemptyset sigfillset uname(ptr)",
	"int pipe2(ptr fd_flags)",
	"ptr opendir(text)",
	"ptr readdir readdir64 localtime gmtime(ptr)",
	"int poll(ptr size int)",
	"int select(int ptr ptr ptr ptr)",
	"int epoll_create1(epoll_flags)",
	"int epoll_ctl(int epoll_operations int ptr)",
	"int epoll_wait(int ptr int int)",
	/* Sockets */
	"int socket(families socket_types int)",
	"int socketpair(families socket_types int ptr)",
	"int bind connect(int ptr unsigned)",
	"int accept getsockname getpeername(int ptr ptr)",
	"int accept4(int ptr ptr socket_types)",
	"int shutdown(int shutdowns)",
	"long send(int buffer length message_flags)",
	"long sendto(int buffer length message_flags ptr unsigned)",
	"long recv(int ptr size message_flags)",
	"long __recv_chk(int ptr size size message_flags)",
	"long recvfrom(int ptr size message_flags ptr ptr)",
	"long sendmsg recvmsg(int ptr message_flags)",
	"int setsockopt(int socket_levels int ptr unsigned)",
	"int getsockopt(int socket_levels int ptr ptr)",
	"int getaddrinfo(text text ptr ptr)",
	"int inet_pton(families text ptr)",
	"text inet_ntop(families ptr ptr unsigned)",
	/* Processes, signals and time */
	"int fork vfork getpid getppid gettid setsid getchar rand pause sched_yield getpagesize()",
	"unsigned getuid geteuid getgid getegid()",
	"void exit _exit _Exit(int)",
	"void abort()",
	"void __assert_fail(text text unsigned text)",
	"int __cxa_atexit __cxa_thread_atexit(code ptr ptr)",
	"void __cxa_throw(ptr type code)",
	"ptr __cxa_init_primary_exception(ptr type code)",
	"void _ZSt19__throw_logic_errorPKc _ZSt20__throw_length_errorPKc(text)",
	"void _ZSt20__throw_out_of_rangePKc _ZSt24__throw_invalid_argumentPKc(text)",
	"void _ZSt24__throw_out_of_range_fmtPKcz(text ...)",
	"ptr __cxa_begin_catch(ptr)",
	"ptr __dynamic_cast(ptr type type long)",
	"int __cxa_guard_acquire(ptr)",
	"void __cxa_guard_release __cxa_guard_abort __cxa_free_exception(ptr)",
	"int execv execvp(text ptr)",
	"int execve(text ptr ptr)",
	"int execl execlp(text text ...)",
	"errors posix_spawn posix_spawnp(ptr text ptr ptr ptr ptr)",
	"int wait(ptr)",
	"int waitpid(int ptr wait_flags)",
	"int setenv(text text int)",
	"long sysconf(settings)",
	"int getrlimit getrlimit64 setrlimit setrlimit64(resources ptr)",
	"int kill killpg(int signals)",
	"int raise(signals)",
	"handlers signal __sysv_signal(signals handlers)",
	"int sigaction(signals ptr ptr)",
	"int sigprocmask(mask_changes ptr ptr)",
	"int sigaddset sigdelset sigismember(ptr signals)",
	"unsigned sleep alarm(unsigned)",
	"int usleep(unsigned)",
	"int nanosleep gettimeofday(ptr ptr)",
	"int clock_gettime clock_getres(clocks ptr)",
	"errors clock_nanosleep(clocks timer_flags ptr ptr)",
	"long clock random()",
	"void srand srandom(unsigned)",
	"size strftime(ptr size text ptr)",
	"ptr dlopen(text load_flags)",
	"code dlsym(handles text)",
	"int dlclose(ptr)",
	"text dlerror()",
	"ptr __errno_location()",
	/* Threads */
	"errors pthread_create(ptr ptr code ptr)",
	"errors pthread_join(hex ptr)",
	"errors pthread_detach pthread_cancel(hex)",
	"errors pthread_kill(hex signals)",
	"errors pthread_sigmask(mask_changes ptr ptr)",
	"errors pthread_setname_np(hex text)",
	"hex pthread_self()",
	"errors pthread_once pthread_key_create(ptr code)",
	"ptr pthread_getspecific(unsigned)",
	"errors pthread_setspecific(unsigned ptr)",
	"errors pthread_mutex_init pthread_cond_init pthread_cond_wait pthread_rwlock_init(ptr ptr)",
	"errors pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock(ptr)",
	"errors pthread_mutex_destroy pthread_cond_destroy pthread_rwlock_destroy(ptr)",
	"errors pthread_cond_signal pthread_cond_broadcast(ptr)",
	"errors pthread_cond_timedwait(ptr ptr ptr)",
	"errors pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock(ptr)",
	"errors pthread_rwlock_tryrdlock pthread_rwlock_trywrlock(ptr)",
	"errors pthread_mutex_timedlock pthread_rwlock_timedrdlock pthread_rwlock_timedwrlock(ptr ptr)",
	"errors pthread_mutex_clocklock pthread_rwlock_clockrdlock pthread_rwlock_clockwrlock(ptr int ptr)",
	"errors pthread_cond_clockwait(ptr ptr int ptr)",
	"int sem_init(ptr int unsigned)",
	"int sem_wait sem_trywait sem_post sem_destroy(ptr)",
	/* Mathematics */
	"double sqrt cbrt exp exp2 log log2 log10 floor ceil round trunc fabs(double)",
	"double sin cos tan asin acos atan sinh cosh tanh(double)",
	"double pow fmod atan2 hypot fmin fmax(double double)",
	"double ldexp(double int)",
	"double frexp modf(double ptr)",
	"long lround lrint(double)",
	"float sqrtf expf logf sinf cosf tanf floorf ceilf roundf(float)",
	"float powf fmodf atan2f(float float)",
	"extended sqrtl expl logl sinl cosl(extended)",
	"extended powl(extended extended)",
	NULL,
};

static bool row_names(const char *row, const char *name)
{
	size_t length = strlen(name);
	const char *end = strchr(row, '(');

	for (const char *at = row; length && (at = strstr(at + 1, name)) && at < end;)
		if (at[-1] == ' ' && (at[length] == ' ' || at[length] == '('))
			return true;
	return false;
}

static void relate_parameters(struct signature *signature, const enum libc_role *roles)
{
	static const uint64_t creating_flags[] = { O_CREAT, O_TMPFILE };
	const struct value *length = NULL, *factor = NULL;

	for (size_t i = signature->parameters.count; i--;) {
		struct value *value = &signature->parameters.items[i].value;

		if (roles[i] == ROLE_LENGTH)
			length = value;
		if (roles[i] == ROLE_FACTOR)
			factor = value;
		if (roles[i] == ROLE_CREATION_MODE)
			signature->last_needs = creating_flags;
		if (roles[i] == ROLE_BUFFER || roles[i] == ROLE_LIMITED) {
			value->length = length;
			value->factor = factor;
			value->is_buffer = roles[i] == ROLE_BUFFER;
		}
	}
}

static void read_row(const char *row, struct signature *signature)
{
	enum libc_role roles[MAX_PARAMETERS] = { 0 };
	const char *at = strchr(row, '(') + 1;

	signature->result.type = &libc_type_named(row, strcspn(row, " "))->type;
	for (size_t length; (length = strcspn(at, " .)")); at += length + (at[length] == ' ')) {
		const struct libc_type *known = libc_type_named(at, length);

		assert(signature->parameters.count < MAX_PARAMETERS);
		roles[signature->parameters.count] = known->role;
		vector_push(&signature->parameters,
			    (struct parameter){ .value.type = &known->type });
	}
	signature->is_variadic = *at == '.';
	relate_parameters(signature, roles);
	signature_lay_out(signature, STANDARD_DIALECT);
}

void find_libc_signature(const char *name, struct signature *signature)
{
	for (const char *const *row = libc_table; *row && !signature->is_known; row++)
		if (row_names(*row, name))
			read_row(*row, signature);
}
