/* gcc leaves out the stores to fields that a function it can see never reads. */
#include <vector>

#define VISIBLE __attribute__((noinline))

struct Point {
	long x, y;
};

static volatile long one = 1, two = 2, sink;

VISIBLE long t_both(const Point &point)
{
	return point.x * point.y;
}

VISIBLE long t_first(const Point &point)
{
	return point.x;
}

VISIBLE long t_neither(const Point &, long number)
{
	return number * 3;
}

VISIBLE long t_front(const std::vector<long> &numbers)
{
	return numbers[0];
}

int main()
{
	sink = t_first({ one, two }); /* shows: t_first({x = 1, y = 2}) = 1 */
	sink = t_neither({ one + 2, two + 2 }, two); /* shows: t_neither({x = 3, y = 4}, 2) = 6 */
	sink = t_front({ one, two }); /* shows: t_front({size = 2}) = 1 */
	sink = t_both({ one + 4, two + 4 }); /* shows: t_both({x = 5, y = 6}) = 30 */
}
