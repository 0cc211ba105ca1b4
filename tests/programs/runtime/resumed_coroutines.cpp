// Generators that call functions, sleep, and resume one another.
#include <coroutine>
#include <unistd.h>

struct Task {
	struct promise_type {
		Task get_return_object() { return { std::coroutine_handle<promise_type>::from_promise(*this) }; }
		std::suspend_always initial_suspend() { return {}; }
		std::suspend_always final_suspend() noexcept { return {}; }
		void return_void() {}
		void unhandled_exception() {}
	};
	std::coroutine_handle<> handle;
};

static volatile int sink;

__attribute__((noinline)) void called()
{
	volatile char large[2000];

	large[sink] = 1;
}

__attribute__((always_inline)) inline void inlined() { sink = 0; }

__attribute__((noinline)) void between() { sink = 0; }

__attribute__((noinline)) void finish(Task task)
{
	while (!task.handle.done()) {
		task.handle.resume();
		between();
	}
	task.handle.destroy();
}

Task numbers(int depth)
{
	for (int i = 0; i < 3; i++) {
		if (i % 2)
			inlined();
		called();
		if (depth)
			finish(numbers(depth - 1));
		usleep(2000);
		co_await std::suspend_always();
	}
}

int main() { finish(numbers(1)); }
