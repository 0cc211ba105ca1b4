/* References, and the types of the standard library. ADDRESS stands for any address. */
#include <array>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "traced.h"

/* Makes the whole of an object used. */
static const void *volatile touched;
#define TOUCH(object) (touched = &object)

struct Point {
	int x, y;
};

struct Tree {
	int id;
	std::vector<Tree> children;
	const Tree &root;
};

struct Request {
	std::string_view method;
	std::optional<int> port;
	std::string body;
};

namespace space
{
Point origin = { 3, 4 };
struct Failure {
	int code;
};
} // namespace space

TRACED std::string_view t_view(std::string_view view, std::wstring_view wide)
{
	TOUCH(wide);
	TOUCH(view);
	return view;
}

TRACED int &t_references(int &number, const Point &point, double &&real, const char *&text)
{
	TOUCH(point);
	TOUCH(real);
	TOUCH(text);
	return ++number;
}

TRACED std::optional<int> t_optional(std::optional<int> number,
				     const std::optional<std::string> &text,
				     std::optional<std::optional<double>> nested)
{
	TOUCH(text);
	TOUCH(nested);
	TOUCH(number);
	return number;
}

TRACED std::vector<int> t_vectors(std::vector<int> numbers, const std::vector<Point> &points,
				  std::array<short, 2> pair)
{
	TOUCH(points);
	TOUCH(pair);
	numbers.push_back(0);
	return numbers;
}

TRACED void t_bits(const std::vector<bool> &bits, const std::vector<std::string> &words,
		   std::initializer_list<char> letters)
{
	TOUCH(bits);
	TOUCH(words);
	TOUCH(letters);
}

TRACED void t_nested(const Request &request, const Tree &tree)
{
	TOUCH(request);
	TOUCH(tree);
}

TRACED void t_strings(std::string small, const std::string &large, const std::string *none)
{
	TOUCH(small);
	TOUCH(large);
	USE(none);
}

TRACED void t_addresses(std::ostream &stream, Point *point, int *inner, const Point &missing)
{
	TOUCH(stream);
	USE(point);
	USE(inner);
	TOUCH(missing);
}

TRACED int t_null(std::nullptr_t, int after)
{
	USE(after);
	return after;
}

template <typename Thrown> static void raise(Thrown thrown)
{
	try {
		throw thrown;
	} catch (...) {
	}
}

int main()
{
	std::string_view line = "GET /index.html";
	const char *text = "text";
	int number = 5;
	Tree leaf = { 2, {}, leaf };
	Tree tree = { 1, { leaf }, leaf };

	USE(t_view(line.substr(0, 3), L"ab").size()); /* shows: t_view("GET", {size = 2}) = "GET" */
	USE(t_view({}, {}).size()); /* shows: t_view("", {size = 0}) = "" */
	/* shows: t_references(5, {x = 3, y = 4}, 0.5, "text") = 6 */
	USE(t_references(number, space::origin, 0.5, text));
	USE(*t_optional(7, "word", 1.5)); /* shows: t_optional(7, "word", 1.5) = 7 */
	/* shows: t_optional(nullopt, nullopt, nullopt) = nullopt */
	USE(t_optional({}, {}, std::optional<double>()).has_value());
	/* shows: t_vectors({size = 3}, {size = 0}, {8, 9}) = {size = 4} */
	USE(t_vectors({ 1, 2, 3 }, {}, { 8, 9 }).size());
	/* shows: t_nested({method = "GET", port = 80, body = "hello"}, {id = 1, children = {size =
	 * 1}, root = {id = 2, children = {size = 0}, root = ADDRESS}}) */
	t_nested({ line.substr(0, 3), 80, "hello" }, tree);
	/* shows: t_strings("small", "one that is too long to be kept in place", NULL) */
	t_strings("small", "one that is too long to be kept in place", nullptr);
	/* shows: t_addresses(&std::cout, &space::origin, &space::origin+4, 0x8) */
	t_addresses(std::cout, &space::origin, &space::origin.y, *(Point *)HIDE(8L));
	USE(t_null(nullptr, HIDE(7))); /* shows: t_null(NULL, 7) = 7 */
	t_bits(std::vector<bool>(70), { "a", "b" }, { 'a', 'b' });
	raise(std::out_of_range("far"));
	raise(space::Failure{ 1 });
	raise(std::vector<int>().size());
}
