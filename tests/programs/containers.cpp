// Allocates through the standard library's templates, and with each kind of new.
#include <new>
#include <vector>

struct alignas(64) line {
	char bytes[64];
};

static void *volatile kept;

__attribute__((noipa)) static void fill(std::vector<int> &numbers)
{
	numbers.reserve(1000); // reserves
	for (int i = 0; i < 1000; i++)
		numbers.push_back(i);
}

__attribute__((noipa)) static void each_new()
{
	kept = new char[300];
	kept = new (std::nothrow) long;
	kept = new line;
	kept = new (kept) int;
}

int main()
{
	std::vector<int> numbers;

	fill(numbers);
	each_new();
}
