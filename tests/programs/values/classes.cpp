/* What C++ adds to passing values. ADDRESS stands for any address. */
#include <string>
#include <utility>

#include "traced.h"

enum class Level : unsigned char { Low, High = 200 };

struct Empty {};

struct Base {
	int id;
};

struct Derived : Base, Empty {
	int extra;
	static int shared;
};

struct Destroyed {
	int value;
	~Destroyed() { sink = 1; }
};

struct Copied {
	int value;
	Copied(int first) : value(first) {}
	Copied(const Copied &other) : value(other.value) {}
};

struct Defaulted {
	int value;
	Defaulted(int first) : value(first) {}
	Defaulted(const Defaulted &) = default;
	~Defaulted() = default;
};

struct Holder {
	Destroyed held;
};

struct Virtual {
	int value = 6;
	virtual int get() { return value; }
};

namespace space {
struct t_Object {
	int total;
	TRACED t_Object(int first) : total(first) { USE(first); }
	TRACED ~t_Object() { USE(total); }
	TRACED int t_add(int more) { USE(more); return total += more; }
	TRACED static int t_static(int value) { USE(value); return value; }
};
}

TRACED std::string t_strings(std::string a, const std::string &b, const std::string *c)
{
	USE(c);
	return a + b;
}

TRACED int t_empty(Empty, Level level, Derived derived)
{
	USE(level);
	return derived.id + derived.extra;
}

TRACED int t_indirect(Destroyed a, Copied b, Defaulted c, Holder d, Virtual e, int f)
{
	USE(f);
	return a.value + b.value + c.value + d.held.value + e.value;
}

TRACED Destroyed t_made(int value)
{
	USE(value);
	return { value };
}

TRACED std::pair<int, double> t_pair(std::pair<int, double> pair)
{
	USE(pair.first);
	return pair;
}

template <typename... Types> TRACED long t_pack(Types... values)
{
	sink = 0;
	return (0L + ... + values);
}

TRACED int t_members(int (space::t_Object::*method)(int), int after)
{
	long words[2];

	__builtin_memcpy(words, &method, sizeof(words));
	USE(words[0]);
	USE(words[1]);
	return after;
}

struct Deduced {
	int member = 0;
	TRACED auto t_void(int value) { USE(value + member); }
	TRACED auto t_large(int value) { USE(value); return Destroyed{ value + member }; }
};

int main()
{
	std::string word = "a long one, kept on the heap", zero("a\0b", 3);

	/* shows: t_strings("x", "a long one, kept on the heap", "a\x00b") = "xa long one, kept on the heap" */
	t_strings("x", word, &zero);
	t_strings("", "", nullptr); /* shows: t_strings("", "", NULL) = "" */
	t_strings("", "", (std::string *)8); /* shows: t_strings("", "", 0x8) = "" */
	/* shows: t_empty({}, High, {id = 1, extra = 2}) = 3 */
	USE(t_empty({}, Level::High, { { 1 }, {}, 2 }));
	/* shows: t_indirect({value = 1}, {value = 2}, {value = 3}, {held = {value = 4}}, {value = 6}, 7) = 16 */
	USE(t_indirect({ 1 }, 2, 3, { { 4 } }, {}, 7));
	Deduced().t_void(HIDE(1)); /* shows: Deduced::t_void(ADDRESS, 1) */
	USE(Deduced().t_large(HIDE(2)).value); /* shows: Deduced::t_large(ADDRESS, 2) = {value = 2} */
	USE(t_made(5).value); /* shows: t_made(5) = {value = 5} */
	USE(t_pair({ 1, 2.5 }).second); /* shows: t_pair({first = 1, second = 2.5}) = same */
	USE(t_pack(HIDE(1), HIDE('a'), HIDE(3L))); /* shows: t_pack(1, 'a', 3) = 101 */
	USE(t_members(&space::t_Object::t_add, 9)); /* shows: t_members({ADDRESS, 0}, 9) = 9 */
	USE(space::t_Object::t_static(HIDE(8))); /* shows: space::t_Object::t_static(8) = 8 */

	space::t_Object object(HIDE(2)); /* shows: space::t_Object::t_Object(ADDRESS, 2) */

	USE(object.t_add(HIDE(3))); /* shows: space::t_Object::t_add(ADDRESS, 3) = 5 */
	/* shows: space::t_Object::~t_Object(ADDRESS) */
}
