// throng THREADS ROUNDS: busy threads that do all that makes the recorder change shared state.
#include <ftr.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstdlib>
#include <sys/wait.h>
#include <thread>
#include <utility>
#include <vector>

#define SEPARATE __attribute__((noinline))

static thread_local volatile long sum;
static thread_local ucontext_t home, away;

__attribute__((always_inline)) static inline void add(long value)
{
	sum = sum + value;
}

SEPARATE void leaf(long value)
{
	add(value);
}

SEPARATE void visit(void (*function)())
{
	function();
	add(1);
}

template <int N> SEPARATE void fresh()
{
	leaf(N);
	add(N);
}

template <int... N> static std::vector<void (*)()> all_fresh(std::integer_sequence<int, N...>)
{
	return { fresh<N>... };
}

SEPARATE void thrower()
{
	throw 1;
}

SEPARATE void in_fiber()
{
	for (;;) {
		leaf(1);
		swapcontext(&away, &home);
	}
}

SEPARATE void one_round(void (*function)())
{
	const ftr_region round = ftr_region_begin("round");

	for (int i = 0; i < 5000; i++)
		leaf(i % 100);
	visit(function);
	try {
		thrower();
	} catch (int) {
	}
	ftr_region_end(round);
	swapcontext(&home, &away);
	add(1);
}

SEPARATE void work(int number, int rounds)
{
	const auto functions = all_fresh(std::make_integer_sequence<int, 100>());
	std::vector<char> stack(1 << 16);

	getcontext(&away);
	away.uc_stack = { stack.data(), 0, stack.size() };
	makecontext(&away, in_fiber, 0);
	for (int i = 0; i < rounds; i++) {
		one_round(functions[(number * 7 + i) % functions.size()]);
		if (i != rounds / 2)
			continue;

		const pid_t child = fork();

		if (!child)
			_exit(0);
		waitpid(child, nullptr, 0);
	}
}

int main(int, char **argv)
{
	std::vector<std::thread> threads;

	for (int i = 0; i < atoi(argv[1]); i++)
		threads.emplace_back(work, i, atoi(argv[2]));
	for (auto &thread : threads)
		thread.join();
}
