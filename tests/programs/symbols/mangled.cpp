// One function for each kind of name that C++ mangles.
namespace geo {
template <typename T> struct Box {
	T value;
	Box(T v) : value(v) {}
	~Box() {}
	T get() const { return value; }
	bool operator<(const Box &other) const { return value < other.value; }
	template <typename U> Box &operator<<(U) { return *this; }
	int operator()(int n) const { return n; }
	int operator[](int n) const { return n; }
	const Box *operator->() const { return this; }
	explicit operator bool() const { return true; }
	operator void *() const { return nullptr; }
	operator Box<char>() const { return Box<char>(0); }
};
}

namespace {
int hidden(int n) { return n; }
}

int overloaded(int n) { return n; }
int overloaded(double) { return 0; }
[[gnu::abi_tag("v2")]] int tagged() { return 0; }
int operator""_km(unsigned long long) { return 0; }
int cloned(int) __asm__("_Z6clonedi.isra.0");
int cloned(int n) { return n; }
template <typename F> int apply(F f) { return f(1); }
int (*chooser(int))(int) { return hidden; }

struct Runner {
	int run() const & { return [](int n) { return n; }(1); }
};

int main()
{
	geo::Box<int> box(1);
	geo::Box<long> wide(2);

	box.get();
	wide.get();
	(void)(box < box);
	box << 'c';
	box(1);
	box[1];
	(void)box->value;
	(void)bool(box);
	box.operator void *();
	box.operator geo::Box<char>();
	hidden(1);
	overloaded(1);
	overloaded(1.0);
	tagged();
	1_km;
	cloned(1);
	apply([](int n) { return n; });
	apply([](auto n) { return n + 1; });
	chooser(1);
	Runner().run();
}
