// unwinding HOW: unwinds through, or from inside, the first instructions of functions.
// Build with unwound_prologues.S, -O2, -fnon-call-exceptions and -rdynamic.
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#define FN extern "C" __attribute__((noipa))

typedef void Function(void (*)(), const int *);
extern "C" Function direct_call, register_call, memory_call, first_load, later_load, branch,
	large_frame;
void (*action)();

static const char *how;
static sigjmp_buf recovery;
static volatile int samples, lost;

static bool is(const char *word)
{
	return !strcmp(how, word);
}

static const char *name_of(void *address)
{
	Dl_info info;
	return dladdr(address, &info) && info.dli_sname ? info.dli_sname : "?";
}

struct Guard {
	long value;
	__attribute__((always_inline)) ~Guard() { printf("cleaned %ld\n", value); }
};

FN void act()
{
	if (is("throw"))
		throw 1;
	if (is("cancel")) {
		pthread_cancel(pthread_self());
		pthread_testcancel();
	}
	if (is("backtrace")) {
		void *frames[4];
		for (int i = 0, count = backtrace(frames, 4); i < count; i++)
			printf("%s%c", name_of(frames[i]), i < 3 ? ' ' : '\n');
	}
}

// The value stays in %rbx, which the functions change.
FN void guarded(Function *function, long value)
{
	Guard guard = { value };
	function(act, nullptr);
}

FN void *attempt(void *function)
{
	try {
		if (!sigsetjmp(recovery, 1))
			guarded((Function *)function, 42);
	} catch (int) {
		puts("caught");
	}
	return nullptr;
}

// The handler is found by the address of the faulting instruction, or of the call.
FN int catches_own_fault(const int *pointer)
{
	try {
		return *pointer;
	} catch (int) {
		return 5;
	}
}

FN int catches_own_call()
{
	try {
		action();
		return 0;
	} catch (int) {
		return 6;
	}
}

static bool reaches(const char *name)
{
	void *frames[32];
	for (int i = backtrace(frames, 32); i--;)
		if (!strcmp(name_of(frames[i]), name))
			return true;
	return false;
}

FN void on_fault(int)
{
	if (is("fault-throw"))
		throw 1;
	puts(reaches("guarded") && reaches("main") ? "found" : "lost");
	siglongjmp(recovery, 1);
}

FN void on_sample(int)
{
	samples = samples + 1;
	lost = lost + !reaches("main");
}

FN void nothing()
{
}

FN void run_all()
{
	static const int one = 1;
	Function *const all[] = { register_call, memory_call, first_load, later_load, branch,
				  large_frame };
	for (Function *function : all)
		function(nothing, &one);
	branch(nothing, nullptr);
}

FN void toggle_stepping()
{
	asm volatile("pushf; .cfi_adjust_cfa_offset 8; xorl $0x100, (%rsp);"
		     "popf; .cfi_adjust_cfa_offset -8");
}

FN void sample()
{
	// The first backtrace loads the unwinder, which no handler may do.
	reaches("main");
	action = nothing;
	signal(SIGTRAP, on_sample);
	signal(SIGPROF, on_sample);
	if (is("step")) {
		// Only the second round is stepped: a first call takes thousands of instructions.
		for (volatile int round = 0; round < 2; round = round + 1) {
			if (round)
				toggle_stepping();
			run_all();
		}
		toggle_stepping();
	} else {
		itimerval timer = { { 0, 1000 }, { 0, 1000 } };
		setitimer(ITIMER_PROF, &timer, nullptr);
		while (samples < 60)
			run_all();
	}
	signal(SIGPROF, SIG_IGN);
	printf("%s, %d lost\n", samples >= 60 ? "sampled" : "too few samples", lost);
}

int main(int, char **argv)
{
	struct sigaction fault = {};

	how = argv[1];
	action = act;
	fault.sa_handler = on_fault;
	fault.sa_flags = SA_NODEFER;
	if (!strncmp(how, "fault", 5))
		sigaction(SIGSEGV, &fault, nullptr);
	if (is("step") || is("profile")) {
		sample();
	} else if (is("fault-backtrace") || is("fault-throw")) {
		attempt((void *)first_load);
		attempt((void *)later_load);
	} else {
		Function *const callers[] = { direct_call, register_call, memory_call };
		for (Function *caller : callers) {
			pthread_t thread;
			pthread_create(&thread, nullptr, attempt, (void *)caller);
			pthread_join(thread, nullptr);
		}
	}
	if (is("throw"))
		printf("%d\n", catches_own_call());
	if (is("fault-throw"))
		printf("%d\n", catches_own_fault(nullptr));
}
