/* Functions in each kind of scope. The line of each one's name is marked. */
// clang-format off
namespace shapes {
struct box {
	int width() const;
	int height() const // here
	{
		return 3;
	}
};

int
box::width() const // here
{
	return 2;
}
}

template <typename T>
static T twice( // here
	T value)
{
	return value + value;
}

int main() // here
{
	struct local {
		static int one() // here
		{
			return 1;
		}
	};

	return twice(shapes::box().width()) - shapes::box().height() - local::one();
}
