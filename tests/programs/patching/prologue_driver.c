/* Runs the checks that prologue.inc declares, and prints "NAME VERDICT right|wrong" for each. */
#include <stdbool.h>
#include <stdio.h>

struct check {
	const char *label;
	long (*function)(long, long (*)(long));
	long results[2];
};

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*): the linker defines them */
extern const struct check __start_checks[], __stop_checks[];

long add_ten(long n);

long add_ten(long n)
{
	return n + 10;
}

int main(void)
{
	/* After a crash, the last line names the culprit. */
	setvbuf(stdout, NULL, _IONBF, 0);
	for (const struct check *check = __start_checks; check != __stop_checks; check++) {
		bool right = true;

		printf("%s ", check->label);
		for (long n = 0; n < 2; n++)
			right &= check->function(n, add_ten) == check->results[n];
		puts(right ? "right" : "wrong");
	}
	return 0;
}
