#include "record/attach/borrowed.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define STACK_SIZE (256 << 10)
#define MAX_VECTOR_STATE (64 << 10)
/* More than a signal's frame takes, with the state of any CPU so far. */
#define FRAME_ROOM (14 << 10)
#define DIRECTION_FLAG 0x400
/* These two are newer than some systems' headers. */
#define GET_RSEQ_CONFIGURATION 0x420f
#define XSTATE_NOTE 0x202

/* glibc has every thread run setuid by this signal, and holds a lock that dlopen needs meanwhile.
 */
#define SETXID_SIGNAL 33
/* The kernel kills a thread that causes one of these while it blocks them. */
#define STAY_UNBLOCKED                                                                           \
	((1ULL << SIGSEGV | 1ULL << SIGBUS | 1ULL << SIGILL | 1ULL << SIGFPE | 1ULL << SIGTRAP | \
	  1ULL << SIGSYS | 1ULL << SETXID_SIGNAL) >>                                             \
	 1)

/* The function is in rbx, __errno_location in rbp, the arguments from r12 on, and the frame in r15.
 */
/* clang-format off */
static const uint8_t caller_code[] = {
	0xff, 0xd5,             /* call *%rbp */
	0x48, 0x89, 0xc5,       /* mov %rax, %rbp */
	0x8b, 0x00, 0x50, 0x50, /* mov (%rax), %eax; push %rax; push %rax */
	0x4c, 0x89, 0xe7,       /* mov %r12, %rdi */
	0x4c, 0x89, 0xee,       /* mov %r13, %rsi */
	0x4c, 0x89, 0xf2,       /* mov %r14, %rdx */
	0xff, 0xd3,             /* call *%rbx */
	0x59, 0x89, 0x4d, 0x00, /* pop %rcx; mov %ecx, (%rbp) */
	0x49, 0x89, 0xc4,       /* mov %rax, %r12 */
	0x6a, 0x00, 0x6a, 0x01, /* push $0; push $1, which is one second */
	0x48, 0x89, 0xe2,       /* mov %rsp, %rdx */
	0x31, 0xff, 0x31, 0xf6, /* xor %edi, %edi; xor %esi, %esi */
	0x45, 0x31, 0xd2,       /* xor %r10d, %r10d */
	0xb8, 0x0f, 1, 0, 0,    /* mov $SYS_ppoll, %eax */
	0xc6, 0x44, 0x24, 0x18, 1, /* movb $1, 24(%rsp), which is the flag */
	0x0f, 0x05,             /* syscall, in which the recorder stops the thread */
	0x4c, 0x89, 0xfc,       /* mov %r15, %rsp */
	0xc3,                   /* ret, to rt_sigreturn */
	0x48, 0x89, 0x37, 0xc3, /* a function: mov %rsi, (%rdi); ret */
};
/* clang-format on */

#define STORE_FUNCTION (sizeof(caller_code) - 4)

/* As in the kernel's struct rt_sigframe. */
struct signal_frame {
	uint64_t return_address;
	uint64_t flags, link;
	uint64_t stack_start, stack_flags, stack_size;
	uint64_t r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip;
	uint64_t eflags;
	uint16_t cs, gs, fs, ss;
	uint64_t fault[4];
	uint64_t vector_state;
	uint64_t reserved[8];
	uint64_t signal_mask;
	uint8_t details[128];
};

/* The frame has XSAVE's state, and its ss is to be restored. */
#define FRAME_FLAGS 7

/* The part of XSAVE's area that is left to software. ptrace puts the enabled features first. */
#define SOFTWARE_BYTES 464
#define FIRST_MAGIC 0x46505853
#define LAST_MAGIC 0x46505845
#define FEATURES_IN_USE 512
#define TILE_DATA (1ULL << 18)
#define TILE_DATA_SIZE 8192

static uint64_t find_code(const struct target_file *libc, const char *code, size_t size)
{
	vector_each(load, &libc->binary->loads) {
		const uint8_t *found =
			load->is_code ? memmem(load->bytes, load->size, code, size) : NULL;

		if (found)
			return libc->bias + load->address + (uint64_t)(found - load->bytes);
	}
	return 0;
}

bool libc_places_find(struct libc_places *places, const struct target *target)
{
	/* This is getpid, of which a patch would take only the first instruction. */
	static const char get_pid[] = "\xb8\x27\0\0\0\x0f\x05\xc3";
	static const char restorer[] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05";
	const struct target_file *libc = target_file_as(target, FILE_LIBC);
	const uint64_t found = libc ? find_code(libc, get_pid, sizeof(get_pid) - 1) : 0;

	if (!found)
		return false;
	*places = (struct libc_places){ found + 5, find_code(libc, restorer, sizeof(restorer) - 1),
					target_export(libc, "__errno_location") };
	return places->signal_return && places->errno_location;
}

/* The kernel would take the thread to have left the sequence, and not abort it. */
static bool may_be_in_sequence(const struct target *target, pid_t tid)
{
	struct {
		uint64_t area;
		uint32_t rest[4];
	} configuration = { 0 };
	uint64_t sequence = 0;

	if (ptrace((enum __ptrace_request)GET_RSEQ_CONFIGURATION, tid,
		   (void *)sizeof(configuration), &configuration) > 0 &&
	    configuration.area)
		target_read(target, configuration.area + sizeof(uint64_t), &sequence,
			    sizeof(sequence));
	return sequence;
}

bool can_borrow(const struct target *target, const struct held_thread *thread)
{
	const struct registers *registers = &thread->registers;
	const struct mapped_code *stack = target_mapping_at(target, registers->rsp);

	/* The first thread's stack grows. Another has its own data on top, unlike a fiber's tiny
	 * one. */
	return stack &&
	       (!strcmp(stack->path, "[stack]") || (registers->rsp - stack->start > FRAME_ROOM &&
						    registers->thread_pointer > registers->rsp &&
						    registers->thread_pointer < stack->end)) &&
	       (held_thread_was_blocked(thread) || !may_be_in_sequence(target, thread->tid));
}

struct held_thread *borrowable_thread(struct halt *halt)
{
	struct held_thread *found = NULL;

	halt_each(thread, halt)
	{
		const bool is_blocked = registers_show_blocked(&thread->registers);

		if ((is_blocked || !found) && can_borrow(halt->target, thread))
			found = thread;
		if (found == thread && is_blocked)
			break;
	}
	return found;
}

/* The kernel accepts only as much state as the thread has room for, which may be without tiles. */
static byte_buffer vector_state_for_frame(const byte_buffer *state)
{
	const uint32_t last_magic = LAST_MAGIC;
	byte_buffer copy = { 0 };
	uint64_t enabled, in_use;

	memcpy(&enabled, state->items + SOFTWARE_BYTES, sizeof(enabled));
	memcpy(&in_use, state->items + FEATURES_IN_USE, sizeof(in_use));

	const uint32_t size =
		(uint32_t)state->count - (enabled & ~in_use & TILE_DATA ? TILE_DATA_SIZE : 0);
	const struct {
		uint32_t magic, whole_size;
		uint64_t features;
		uint32_t size;
	} description = { FIRST_MAGIC, size + sizeof(last_magic), in_use | 3, size };

	put_bytes(&copy, state->items, state->count);
	put_bytes(&copy, &last_magic, sizeof(last_magic));
	memcpy(copy.items + SOFTWARE_BYTES, &description, sizeof(description));
	memcpy(copy.items + size, &last_magic, sizeof(last_magic));
	return copy;
}

/* rt_sigreturn forgets what is left of a timeout, so a blocked call begins anew. */
static struct signal_frame frame_for(const struct borrowed *borrowed, uint64_t vector_state)
{
	struct registers r = borrowed->thread->registers;

	if (registers_show_blocked(&r)) {
		const uint32_t known =
			map_get(&borrowed->halt->restarted_calls, (uint32_t)borrowed->thread->tid);

		r.rax = r.call_number == SYS_restart_syscall && known ? known - 1 : r.call_number;
		r.rip -= SYSCALL_INSTRUCTION_SIZE;
	}
	/* Flags that make no sense leave the thread's signal stack as it is. */
	return (struct signal_frame){ borrowed->libc.signal_return,
				      FRAME_FLAGS,
				      .stack_flags = SS_ONSTACK | SS_DISABLE,
				      .r8 = r.r8,
				      r.r9,
				      r.r10,
				      r.r11,
				      r.r12,
				      r.r13,
				      r.r14,
				      r.r15,
				      r.rdi,
				      r.rsi,
				      r.rbp,
				      r.rbx,
				      r.rdx,
				      r.rax,
				      r.rcx,
				      r.rsp,
				      r.rip,
				      r.flags,
				      (uint16_t)r.cs,
				      .ss = (uint16_t)r.ss,
				      .vector_state = vector_state,
				      .signal_mask = borrowed->signal_mask };
}

static bool save_state(struct borrowed *borrowed, pid_t tid)
{
	byte_buffer *state = &borrowed->vector_state;

	vector_reserve(state, MAX_VECTOR_STATE);

	struct iovec set = { state->items, MAX_VECTOR_STATE };

	if (ptrace(PTRACE_GETREGSET, tid, (void *)XSTATE_NOTE, &set) ||
	    ptrace(PTRACE_GETSIGMASK, tid, (void *)sizeof(uint64_t), &borrowed->signal_mask))
		return false;
	state->count = set.iov_len;

	AUTO_FREE byte_buffer vectors = vector_state_for_frame(state);
	const uint64_t place = (borrowed->thread->registers.rsp - RED_ZONE - vectors.count) & -64;
	const struct signal_frame frame = frame_for(borrowed, place);

	borrowed->frame = (place - sizeof(frame)) & -16;
	return target_write(borrowed->halt->target, place, vectors.items, vectors.count) &&
	       target_write(borrowed->halt->target, borrowed->frame, &frame, sizeof(frame));
}

static void set_signal_mask(pid_t tid, uint64_t mask)
{
	ptrace(PTRACE_SETSIGMASK, tid, (void *)sizeof(mask), &mask);
}

static bool set_out(struct borrowed *borrowed, struct registers *registers)
{
	const pid_t tid = borrowed->thread->tid;

	registers->call_number = -1ULL;
	registers->flags &= ~DIRECTION_FLAG;
	borrowed->is_lost = borrowed->is_lost || !registers_set(tid, registers);
	/* The frame undoes this, so it comes only now that the thread is on its way there. */
	if (!borrowed->is_lost)
		set_signal_mask(tid, borrowed->signal_mask | ~STAY_UNBLOCKED);
	return !borrowed->is_lost;
}

int64_t borrowed_syscall(struct borrowed *borrowed, uint64_t number, const uint64_t arguments[6])
{
	struct registers r = borrowed->thread->registers;

	registers_put_call(&r, number, arguments);
	r.rip = borrowed->libc.system_call;
	r.rsp = borrowed->frame;
	set_out(borrowed, &r);
	for (int stops = 0; stops < 2 && !borrowed->is_lost;) {
		borrowed->is_lost =
			!halt_run_until(borrowed->halt, borrowed->thread, STOP_AT_CALL) ||
			!registers_get(borrowed->thread->tid, &r);
		stops += r.rip == borrowed->libc.system_call + SYSCALL_INSTRUCTION_SIZE &&
			 r.rsp == borrowed->frame;
	}
	return borrowed->is_lost ? -ETIMEDOUT : (int64_t)r.rax;
}

static size_t scratch_size(const struct borrowed *borrowed)
{
	return FTR_PAGE + borrowed->data_size + STACK_SIZE;
}

uint64_t borrowed_call(struct borrowed *borrowed, uint64_t function, uint64_t first,
		       uint64_t second, uint64_t third)
{
	const uint64_t flag = borrowed->scratch + scratch_size(borrowed) - 16;
	struct registers r = borrowed->thread->registers;

	r.rbx = function;
	r.rbp = borrowed->libc.errno_location;
	r.r12 = first;
	r.r13 = second;
	r.r14 = third;
	r.r15 = borrowed->frame;
	r.rip = borrowed->scratch;
	r.rsp = flag;
	borrowed->is_lost = !target_write(borrowed->halt->target, flag, "", 1) ||
			    !set_out(borrowed, &r) ||
			    !halt_run_until_set(borrowed->halt, borrowed->thread, flag) ||
			    !registers_get(borrowed->thread->tid, &r) ||
			    r.rip - borrowed->scratch >= sizeof(caller_code);
	return borrowed->is_lost ? 0 : r.r12;
}

void borrowed_store(struct borrowed *borrowed, uint64_t address, uint64_t word)
{
	borrowed_call(borrowed, borrowed->scratch + STORE_FUNCTION, address, word, 0);
}

/* The code's page is never writable for the process, which a policy may forbid. */
static bool map_scratch(struct borrowed *borrowed)
{
	int64_t result =
		BORROWED_SYSCALL(borrowed, SYS_mmap, 0, scratch_size(borrowed),
				 PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1ULL);

	if (result >= 0) {
		borrowed->scratch = (uint64_t)result;
		result =
			BORROWED_SYSCALL(borrowed, SYS_mprotect, borrowed->scratch + FTR_PAGE,
					 scratch_size(borrowed) - FTR_PAGE, PROT_READ | PROT_WRITE);
	}
	errno = (int)-result;
	return result >= 0 && target_write(borrowed->halt->target, borrowed->scratch, caller_code,
					   sizeof(caller_code));
}

bool borrowed_begin(struct borrowed *borrowed, struct halt *halt, struct held_thread *thread,
		    struct libc_places libc, size_t data_size)
{
	*borrowed =
		(struct borrowed){ halt, thread, libc, .data_size = roundup(data_size, FTR_PAGE) };
	if (save_state(borrowed, thread->tid))
		return map_scratch(borrowed);
	borrowed->thread = NULL;
	return false;
}

/* The kernel restarts a system call, or lets a handler end it, only from a stop of the first kind.
 */
static void restore_state(struct borrowed *borrowed)
{
	struct held_thread *thread = borrowed->thread;
	struct iovec set = { borrowed->vector_state.items, borrowed->vector_state.count };

	if (borrowed->scratch)
		BORROWED_SYSCALL(borrowed, SYS_munmap, borrowed->scratch, scratch_size(borrowed));
	if (borrowed->is_lost || !halt_run_until(borrowed->halt, thread, STOP_HALTED))
		return;
	ptrace(PTRACE_SETREGSET, thread->tid, (void *)XSTATE_NOTE, &set);
	set_signal_mask(thread->tid, borrowed->signal_mask);
	registers_set(thread->tid, &thread->registers);
}

void borrowed_end(struct borrowed *borrowed)
{
	if (borrowed->thread)
		restore_state(borrowed);
	if (borrowed->thread && borrowed->is_lost)
		halt_abandon(borrowed->halt, borrowed->thread);
	vector_deinit(&borrowed->vector_state);
	borrowed->thread = NULL;
}

uint64_t borrowed_put(struct borrowed *borrowed, const void *bytes, size_t size)
{
	const uint64_t address = borrowed->scratch + FTR_PAGE + borrowed->data_used;

	assert(size <= borrowed->data_size - borrowed->data_used);
	borrowed->data_used += roundup(size, sizeof(uint64_t));
	target_write(borrowed->halt->target, address, bytes, size);
	return address;
}

uint64_t borrowed_put_text(struct borrowed *borrowed, const char *text)
{
	return borrowed_put(borrowed, text, strlen(text) + 1);
}
