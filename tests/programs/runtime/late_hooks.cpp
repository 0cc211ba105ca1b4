// Calls each function of late_hooks.S 10 times, of which 5 reach its hook.
#include <cstdio>

extern "C" void in_branch(int), in_cold_part(int), in_landing_pad(void (*)());

static int turn;

extern "C" void thrower()
{
	if (turn % 2)
		throw turn;
}

int main()
{
	int caught = 0;

	for (; turn < 10; turn++) {
		in_branch(turn % 2);
		in_cold_part(turn % 2);
		try {
			in_landing_pad(thrower);
		} catch (int) {
			caught++;
		}
	}
	std::printf("caught %d\n", caught);
}
