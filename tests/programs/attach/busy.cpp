// Threads that allocate, throw, take signals, block, fork and load a library, and check their own
// results. It says "ready", runs until its input ends, and then says "ok".
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <stdexcept>
#include <string>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define CHECK(condition) \
	((condition) ? (void)0 : (printf("failed: %s (%m)\n", #condition), fflush(stdout), _exit(1)))
#define KEPT extern "C" __attribute__((noipa))

static std::atomic<bool> is_over;
static std::atomic<long> signals_taken;

KEPT long fib(int n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

KEPT void allocate(int round)
{
	std::vector<std::string> texts;

	for (int i = 0; i < 50; i++)
		texts.emplace_back(20 + (round * 37 + i * 101) % 5000, 'a' + i % 26);
	for (int i = 0; i < 50; i++)
		CHECK(texts[i].find_first_not_of('a' + i % 26) == std::string::npos);
	errno = EDOM;
	CHECK(fib(12) == 144 && errno == EDOM);
}

KEPT void thrower(int depth, int *unwound)
{
	struct guard {
		int *count;
		~guard()
		{
			++*count;
		}
	} guard{ unwound };

	if (!depth)
		throw std::runtime_error("thrown");
	thrower(depth - 1, unwound);
}

KEPT void catcher(int round)
{
	int unwound = 0;

	try {
		thrower(round % 7, &unwound);
	} catch (const std::runtime_error &error) {
		CHECK(!strcmp(error.what(), "thrown"));
	}
	CHECK(unwound == round % 7 + 1);
}

KEPT void on_signal(int)
{
	signals_taken += fib(5) == 5;
}

// Real-time signals queue, so each must arrive.
KEPT void signal_round(pthread_t taker, long *sent)
{
	for (int i = 0; i < 4; i++)
		*sent += !pthread_kill(taker, SIGRTMIN);
	while (signals_taken < *sent)
		CHECK(!usleep(100));
}

KEPT void block(int round)
{
	static const int events = epoll_create1(EPOLL_CLOEXEC);
	const timespec limit = { 0, 2000000 };
	epoll_event event;
	sigset_t none;

	// An ignored signal for a stopped thread can end another's wait, as any stop lets it.
	sigemptyset(&none);
	sigaddset(&none, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &none, nullptr);
	sigemptyset(&none);
	sigaddset(&none, SIGUSR2);
	if (round % 4 == 0)
		CHECK(!epoll_wait(events, &event, 1, 2));
	else if (round % 4 == 1)
		CHECK(sigtimedwait(&none, nullptr, &limit) < 0 && errno == EAGAIN);
	else if (round % 4 == 2)
		CHECK(!poll(nullptr, 0, 2));
	else
		CHECK(!nanosleep(&limit, nullptr));
}

KEPT void start_child(int round)
{
	char name[] = "true", *arguments[] = { name, nullptr };
	pid_t child = 0;
	int status;

	if (round % 3 == 0)
		CHECK(!posix_spawnp(&child, name, nullptr, nullptr, arguments, environ));
	else if (round % 3 == 1 && !(child = fork()))
		_exit(fib(10) != 55);
	else if (round % 3 == 2 && !(child = vfork()))
		_exit(!execvp(name, arguments));
	CHECK(waitpid(child, &status, 0) == child && !status);
}

KEPT void load_library(int)
{
	void *library = dlopen("libz.so.1", RTLD_NOW);

	CHECK(library);

	const auto bound = (unsigned long (*)(unsigned long))dlsym(library, "compressBound");

	CHECK(bound && bound(100) > 100 && !dlclose(library));
}

static std::thread repeat(void (*step)(int), unsigned pause_us)
{
	return std::thread([=] {
		for (int round = 0; !is_over; round++) {
			step(round);
			CHECK(!pause_us || !usleep(pause_us));
		}
	});
}

int main()
{
	std::atomic<bool> all_sent{};
	long sent = 0;
	char byte;

	signal(SIGRTMIN, on_signal);

	std::thread taker([&] {
		while (!all_sent) {
			CHECK(fib(15) == 610);
			usleep(50);
		}
	});
	std::thread others[] = {
		repeat(allocate, 50),
		repeat(catcher, 50),
		repeat(block, 0),
		repeat(start_child, 2000),
		repeat(load_library, 2000),
		repeat([](int round) { std::thread(allocate, round).join(); }, 500),
		std::thread([&] {
			while (!is_over)
				signal_round(taker.native_handle(), &sent);
		}),
	};

	CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
	CHECK(read(STDIN_FILENO, &byte, 1) == 0);
	is_over = true;
	for (std::thread &thread : others)
		thread.join();
	all_sent = true;
	taker.join();
	CHECK(sent && signals_taken == sent);
	puts("ok");
}
