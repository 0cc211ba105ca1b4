#include "base/proc.h"

#include <ctype.h>
#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/text.h"
#include "base/units.h"

static FILE *open_entry(pid_t pid, const char *entry)
{
	AUTO_FREE char *path = text_format("/proc/%d/%s", pid, entry);

	return fopen(path, "re");
}

/* Closes the file, which may be NULL. A terminator follows the bytes. */
static byte_buffer read_all(FILE *file)
{
	byte_buffer bytes = { 0 };
	char part[BUFSIZ];

	while (file && !feof(file) && !ferror(file))
		put_bytes(&bytes, part, fread(part, 1, sizeof(part), file));
	if (file)
		fclose(file);
	vector_push(&bytes, 0);
	bytes.count--;
	return bytes;
}

long proc_kernel_setting(const char *name, long otherwise)
{
	AUTO_FREE char *path = text_format("/proc/sys/kernel/%s", name);
	AUTO_FREE byte_buffer text = read_all(fopen(path, "re"));

	return text.count ? strtol((char *)text.items, NULL, 10) : otherwise;
}

bool proc_may_inspect(pid_t pid)
{
	FILE *file = open_entry(pid, "maps");

	return file ? !fclose(file) : errno != EACCES && errno != EPERM;
}

static pid_list list_ids(const char *path)
{
	DIR *directory = opendir(path);
	pid_list ids = { 0 };

	for (struct dirent *entry; directory && (entry = readdir(directory));)
		if (isdigit(*entry->d_name))
			vector_push(&ids, (pid_t)strtol(entry->d_name, NULL, 10));
	if (directory)
		closedir(directory);
	return ids;
}

pid_list proc_all(void)
{
	return list_ids("/proc");
}

pid_list proc_threads(pid_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/task", pid);

	return list_ids(path);
}

pid_t proc_living_thread(pid_t pid)
{
	AUTO_FREE pid_list threads = proc_threads(pid);

	vector_each(tid, &threads)
		if (proc_status(*tid).is_alive)
			return *tid;
	return 0;
}

uint64_t proc_namespace(pid_t tid, const char *kind)
{
	AUTO_FREE char *path = text_format("/proc/%d/ns/%s", tid, kind);
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}

pid_list proc_own_children(void)
{
	AUTO_FREE byte_buffer text = read_all(fopen("/proc/thread-self/children", "re"));
	char *rest = (char *)text.items;
	pid_list children = { 0 };

	for (pid_t pid; (pid = (pid_t)strtol(rest, &rest, 10));)
		vector_push(&children, pid);
	return children;
}

char *proc_name(pid_t tid)
{
	byte_buffer text = read_all(open_entry(tid, "comm"));

	if (text.count)
		text.items[text.count - 1] = '\0';
	return (char *)text.items;
}

char **proc_command(pid_t tid)
{
	AUTO_FREE byte_buffer text = read_all(open_entry(tid, "cmdline"));

	/* A program that has set its title leaves zeroes where its arguments were. */
	while (text.count > 2 && !memcmp(&text.items[text.count - 3], "\0\0", 3))
		text.count--;
	if (text.count > 1 && strchr((char *)text.items, ' ') &&
	    strlen((char *)text.items) + 2 == text.count)
		text.count--;
	return words_split((char *)text.items, text.count + (text.count && vector_last(&text)));
}

struct proc_status proc_status(pid_t pid)
{
	enum {
		PARENT = 4,
		USER_TIME = 14,
		SYSTEM_TIME,
		START_TIME = 22
	};
	AUTO_FREE byte_buffer text = read_all(open_entry(pid, "stat"));
	uint64_t fields[START_TIME + 1] = { 0 };
	uint64_t tick = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	/* The second field is the name, which may hold anything. */
	char *rest = strrchr((char *)text.items, ')');
	bool is_alive = rest && !text_starts_with(rest, ") Z") && !text_starts_with(rest, ") X");
	bool is_stopped = rest && (text_starts_with(rest, ") T") || text_starts_with(rest, ") t"));
	bool is_uninterruptible = rest && text_starts_with(rest, ") D");
	bool is_asleep = is_uninterruptible || (rest && text_starts_with(rest, ") S"));

	for (size_t i = 2; rest && i < COUNT_OF(fields); i++)
		fields[i] = strtoull(strsep(&rest, " "), NULL, 10);
	return (struct proc_status){ (pid_t)fields[PARENT],
				     fields[USER_TIME] * tick,
				     fields[SYSTEM_TIME] * tick,
				     fields[START_TIME] * tick,
				     is_alive,
				     is_stopped,
				     is_asleep,
				     is_uninterruptible };
}

struct proc_maps proc_maps(pid_t tid)
{
	struct proc_maps maps = { .text = (char *)read_all(open_entry(tid, "maps")).items };

	for (char *rest = maps.text, *line; (line = strsep(&rest, "\n"));) {
		struct mapped_code code = { 0 };
		char rights[5];
		int path = 0;

		/* NOLINTNEXTLINE(cert-err34-c): the kernel writes these numbers */
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
			   &code.start, &code.end, rights, &code.offset, &code.inode, &path) != 5)
			continue;
		code.is_executable = strchr(rights, 'x');
		code.path = line + path;
		vector_push(&maps.all, code);
	}
	return maps;
}

void proc_maps_deinit(struct proc_maps *maps)
{
	vector_deinit(&maps->all);
	free(maps->text);
}

/* NSpid lists a process's ids from our namespace inwards. */
pid_t proc_innermost_pid(pid_t pid)
{
	AUTO_FREE byte_buffer status = read_all(open_entry(pid, "status"));
	char *rest = strstr((char *)status.items, "\nNSpid:\t");

	if (rest)
		*strchrnul(rest + 1, '\n') = '\0';
	return rest ? (pid_t)strtol(strrchr(rest, '\t'), NULL, 10) : 0;
}

uint64_t proc_entry_point(pid_t pid)
{
	AUTO_FREE byte_buffer bytes = read_all(open_entry(pid, "auxv"));
	const Elf64_auxv_t *pairs = (const Elf64_auxv_t *)bytes.items;

	for (size_t i = 0; i < bytes.count / sizeof(*pairs); i++)
		if (pairs[i].a_type == AT_ENTRY)
			return pairs[i].a_un.a_val;
	return 0;
}

ssize_t proc_read_memory(pid_t tid, uint64_t address, void *bytes, size_t size)
{
	struct iovec ours = { bytes, size }, theirs = { (void *)address, size };
	ssize_t got = process_vm_readv(tid, &ours, 1, &theirs, 1, 0);

	if (got >= 0 || errno != ENOSYS)
		return got;

	/* A kernel may be built without that call. */
	AUTO_FREE char *path = text_format("/proc/%d/mem", tid);
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		errno = errno == EACCES ? EPERM : errno;
		return -1;
	}
	got = pread(fd, bytes, size, (off_t)address);
	close(fd);
	return got;
}

static uint64_t status_field(const byte_buffer *status, const char *label, int base)
{
	const char *line = strstr((const char *)status->items, label);

	return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

struct proc_signals proc_signals(pid_t tid)
{
	const uint64_t harmless =
		(1ULL << SIGCHLD | 1ULL << SIGCONT | 1ULL << SIGURG | 1ULL << SIGWINCH) >> 1;
	AUTO_FREE byte_buffer status = read_all(open_entry(tid, "status"));

	return (struct proc_signals){
		.pending = (status_field(&status, "\nSigPnd:", 16) |
			    status_field(&status, "\nShdPnd:", 16)) &
			   ~status_field(&status, "\nSigBlk:", 16),
		.ignored = status_field(&status, "\nSigIgn:", 16) |
			   (harmless & ~status_field(&status, "\nSigCgt:", 16)),
	};
}

bool proc_has_own_filter(pid_t tid)
{
	AUTO_FREE byte_buffer theirs = read_all(open_entry(tid, "status"));
	AUTO_FREE byte_buffer ours = read_all(open_entry(getpid(), "status"));
	const uint64_t count = status_field(&theirs, "\nSeccomp_filters:", 16);

	/* Before Linux 5.9 there is no count. */
	return status_field(&theirs, "\nSeccomp:", 16) &&
	       (!count || count != status_field(&ours, "\nSeccomp_filters:", 16));
}

struct proc_lineage proc_lineage(pid_t tid)
{
	AUTO_FREE byte_buffer status = read_all(open_entry(tid, "status"));

	return (struct proc_lineage){ (pid_t)status_field(&status, "\nTgid:", 10),
				      (pid_t)status_field(&status, "\nPPid:", 10),
				      (pid_t)status_field(&status, "\nTracerPid:", 10) };
}

uid_t proc_user(pid_t tid)
{
	AUTO_FREE byte_buffer status = read_all(open_entry(tid, "status"));
	const char *real = strstr((const char *)status.items, "\nUid:\t");

	return real ? (uid_t)strtoul(strchrnul(real + strlen("\nUid:\t"), '\t'), NULL, 10) :
		      geteuid();
}

uint64_t proc_locked_memory(pid_t tid)
{
	AUTO_FREE byte_buffer status = read_all(open_entry(tid, "status"));

	return status_field(&status, "\nVmLck:", 10) * 1024;
}

bool proc_has_shadow_stack(pid_t tid)
{
	AUTO_FREE byte_buffer status = read_all(open_entry(tid, "status"));

	return strstr((const char *)status.items, "\nx86_Thread_features:\tshstk");
}

struct proc_blocked proc_blocked(pid_t tid)
{
	AUTO_FREE byte_buffer text = read_all(open_entry(tid, "syscall"));
	struct proc_blocked blocked = { .call_number = -1, .is_hidden = !text.count };
	char *rest = (char *)text.items;

	if (!isdigit(*rest) && *rest != '-')
		return blocked;
	blocked.call_number = strtol(rest, &rest, 10);
	for (size_t i = 0; blocked.call_number >= 0 && i < COUNT_OF(blocked.arguments); i++)
		blocked.arguments[i] = strtoull(rest, &rest, 16);
	blocked.sp = strtoull(rest, &rest, 16);
	blocked.pc = strtoull(rest, &rest, 16);
	return blocked;
}

uint64_t proc_address_limit(pid_t pid)
{
	struct rlimit limit;

	return prlimit(pid, RLIMIT_AS, NULL, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}
