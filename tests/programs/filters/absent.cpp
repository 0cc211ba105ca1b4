// Functions that a trace lacks, each for its own reason.
#include <cstdlib>

#define KEPT __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

volatile int sink;

namespace shop {
INLINED void round_price() { sink = 1; }
KEPT void checkout() { round_price(); sink = 2; }
}

extern "C" {
INLINED void innermost() { sink = 3; }
INLINED void tiny() { innermost(); sink = 4; }
KEPT void zeroth_host() { tiny(); sink = 5; }
KEPT void another_host() { tiny(); sink = 6; }
KEPT void parse_header() { sink = 7; }
void parse_header_alias() __attribute__((alias("parse_header")));
KEPT void never_called() { abort(); }
}

int main()
{
	zeroth_host();
	parse_header();
	shop::checkout();
	return 0;
}
