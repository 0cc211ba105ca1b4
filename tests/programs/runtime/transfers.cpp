// Symmetric transfer: a task jumps to the one that it awaits, and that one jumps back.
#include <coroutine>
#include <unistd.h>

struct Task {
	struct promise_type;
	using Handle = std::coroutine_handle<promise_type>;

	struct Final : std::suspend_always {
		std::coroutine_handle<> await_suspend(Handle own) noexcept { return own.promise().awaiter; }
	};

	struct promise_type {
		std::coroutine_handle<> awaiter = std::noop_coroutine();

		Task get_return_object() { return { Handle::from_promise(*this) }; }
		std::suspend_always initial_suspend() { return {}; }
		Final final_suspend() noexcept { return {}; }
		void return_void() {}
		void unhandled_exception() {}
	};

	Handle handle;

	bool await_ready() { return false; }
	std::coroutine_handle<> await_suspend(std::coroutine_handle<> awaiter)
	{
		handle.promise().awaiter = awaiter;
		return handle;
	}
	void await_resume() {}
};

Task inner() { co_return; }

Task outer()
{
	co_await inner();
	usleep(1000);
}

int main() { outer().handle.resume(); }
