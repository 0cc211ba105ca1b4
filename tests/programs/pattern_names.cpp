// Calls each function once. Their names are there to be told apart by patterns.
extern "C" {
void get() {}
void get_all() {}
void forget() {}
void put() {}
void part() asm("get.part.0");
void part() {}
void changed() asm("put.isra.0");
void changed() {}
}

namespace shop {
void open(int) {}
void open(double) {}
struct Till {
	void open() {}
};
}

int main()
{
	get();
	get_all();
	forget();
	put();
	part();
	changed();
	shop::open(1);
	shop::open(1.0);
	shop::Till().open();
}
