// What C++20 and C++23 add to mangled names. Each part is left out if the compiler lacks it.
#include <algorithm>
#include <concepts>
#include <coroutine>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>
#if !defined(__clang__) || __clang_major__ >= 16
#include <ranges>
#define HAS_RANGES
#endif

template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0> int sfinae(T x) { return x; }
template <std::integral T> int constrained(T x) { return x; }
template <class T> requires(sizeof(T) > 1) int required(T x) { return x; }
template <class T> int trailing(T x) requires requires(T y) {
	{ y + 1 } noexcept -> std::same_as<int>;
	typename std::decay_t<T>;
	requires sizeof(T) > 1;
} { return x; }
template <auto V> int deduced() { return 0; }
template <std::integral auto... V> int several() { return 0; }
int abbreviated(std::convertible_to<long> auto x) { return x; }
template <class... T> auto folded(T... x) -> decltype((x + ... + 0)) { return (x + ... + 0); }
template <template <class...> class C, class T> int wrapped(C<T> &) { return 0; }
template <class T> auto made(T x) -> decltype(::new T(x), delete &x, T{ x }, x ? -x : x++) { return x; }

struct Point {
	int x, y[2];
	template <class T> operator T *() const { return nullptr; }
	auto operator<=>(const Point &) const = default;
#if __cpp_explicit_this_parameter || __clang_major__ >= 18
	int itself(this Point &self) { return self.x; }
#else
	int itself() { return x; }
#endif
};
Point origin;
template <Point P> int valued() { return P.x; }
template <const int *P> int inside() { return *P; }

template <class T> struct Holder {
	friend int befriended(Holder) requires std::integral<T> { return 0; }
	template <std::same_as<T> U> int member(U) requires(sizeof(U) == sizeof(T)) { return 0; }
};

struct Task {
	struct promise_type {
		Task get_return_object() { return {}; }
		std::suspend_never initial_suspend() { return {}; }
		std::suspend_never final_suspend() noexcept { return {}; }
		void return_void() {}
		void unhandled_exception() {}
	};
};
Task resumable(int) { co_return; }

#ifdef __clang__
int exact(_BitInt(7), unsigned _BitInt(9), _BitInt(7) *) { return 0; }
#endif
#ifdef __FLT16_MAX__
int half(_Float16) { return 0; }
#endif

int main()
{
	std::vector<int> numbers{ 3, 1, 2 };
	std::map<std::string, std::variant<int, std::string>> table{ { "a", 1 } };
	std::function<int(int)> function = [kept = std::make_shared<int>()](int n) { return n; };

	sfinae(0), constrained(0), required(0), trailing(0), abbreviated(0), folded(1, 2L), made(1);
	deduced<0>(), deduced<&Point::x>(), deduced<nullptr>(), several<1, 'c'>(), wrapped(numbers);
	valued<Point{ 1, { 2, 3 } }>(), origin.itself(), (void)(origin < origin);
	(void)static_cast<char *>(origin);
#if __cpp_nontype_template_args >= 201911 || __clang_major__ >= 18
	deduced<1.5>(), inside<&origin.y[1]>();
#endif
	befriended(Holder<int>()), Holder<int>().member(0), resumable(0), function(0);
	[]<class T, int N>(T (&)[N], auto...) {}(origin.y, 1, 'c');
	[]<std::integral T>(T) requires(sizeof(T) > 1) {}(0);
	std::visit([](auto &) {}, table["a"]);
	std::apply([](auto &&...) {}, std::tuple_cat(std::tuple(1), std::tuple('c', 2.0)));
#ifdef HAS_RANGES
	std::ranges::sort(numbers);
	for (int n : numbers | std::views::filter([](int n) { return n > 1; }) |
			     std::views::transform([](auto n) { return n * 2; }) | std::views::take(1))
		function(n);
#endif
}
