// Throws through traced frames, each of which has something to clean up.
#include <cstdio>

static int cleaned;

struct Guard {
	~Guard()
	{
		cleaned++;
	}
};

extern "C" void thrower(int value)
{
	Guard guard;
	throw value;
}

extern "C" void middle(int value)
{
	Guard guard;
	thrower(value);
}

int main()
{
	int sum = 0;

	for (int i = 1; i <= 3; i++) {
		try {
			middle(i);
		} catch (int value) {
			sum += value;
		}
	}
	std::printf("%d %d\n", sum, cleaned);
}
