/*
 * Compiles and runs expressions, to give a compiler cause for many kinds of code: switches,
 * computed gotos, recursion, callbacks, variadic calls, floating point, large frames and longjmp.
 */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum opcode {
	PUSH,
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	NEGATE,
	FIBONACCI,
	STOP
};

struct parser {
	const char *next;
	long code[64];
	int length;
	jmp_buf failure;
};

struct summary {
	long least, most;
	long double mean;
};

static const char *const expressions[] = {
	"1+2*3", "(4-9)*-(2+f7)", "f15/f5", "2*(3", "((((8))))/2-70", "7+?", "f(f5+1)*1000",
};
#define COUNT (sizeof(expressions) / sizeof(*expressions))

static _Thread_local long steps;

static void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
}

static __attribute__((cold, noreturn)) void give_up(struct parser *parser)
{
	longjmp(parser->failure, 1);
}

static void emit(struct parser *parser, long word)
{
	parser->code[parser->length++] = word;
}

static int accept_sign(struct parser *parser, char sign)
{
	if (*parser->next != sign)
		return 0;
	parser->next++;
	return 1;
}

static long parse_number(struct parser *parser)
{
	long value = 0;

	while (*parser->next >= '0' && *parser->next <= '9')
		value = value * 10 + *parser->next++ - '0';
	return value;
}

/* NOLINTBEGIN(misc-no-recursion) */
static void parse_sum(struct parser *parser);

static void parse_factor(struct parser *parser)
{
	switch (*parser->next++) {
	case '(':
		parse_sum(parser);
		if (!accept_sign(parser, ')'))
			give_up(parser);
		break;
	case '+':
		parse_factor(parser);
		break;
	case '-':
		parse_factor(parser);
		emit(parser, NEGATE);
		break;
	case 'f':
		parse_factor(parser);
		emit(parser, FIBONACCI);
		break;
	case '0' ... '9':
		parser->next--;
		emit(parser, PUSH);
		emit(parser, parse_number(parser));
		break;
	default:
		give_up(parser);
	}
}

static void parse_product(struct parser *parser)
{
	parse_factor(parser);
	for (int times; (times = accept_sign(parser, '*')) || accept_sign(parser, '/');) {
		parse_factor(parser);
		emit(parser, times ? MULTIPLY : DIVIDE);
	}
}

static void parse_sum(struct parser *parser)
{
	parse_product(parser);
	for (int plus; (plus = accept_sign(parser, '+')) || accept_sign(parser, '-');) {
		parse_product(parser);
		emit(parser, plus ? ADD : SUBTRACT);
	}
}

static long fibonacci(long n)
{
	steps++;
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
/* NOLINTEND(misc-no-recursion) */

static long apply(long opcode, long left, long right)
{
	switch (opcode) {
	case ADD:
		return left + right;
	case SUBTRACT:
		return left - right;
	case MULTIPLY:
		return left * right;
	case DIVIDE:
		return right ? left / right : 0;
	case NEGATE:
		return -right;
	case FIBONACCI:
		return fibonacci(right);
	default:
		abort();
	}
}

static long execute(const long *code)
{
	static const void *const labels[] = {
		&&push, &&binary, &&binary, &&binary, &&binary, &&unary, &&unary, &&stop,
	};
	long stack[64] = { 0 }, *top = stack + 1;

	goto *labels[*code++];
push:
	*++top = *code++;
	goto *labels[*code++];
binary:
	top--;
	*top = apply(code[-1], top[0], top[1]);
	goto *labels[*code++];
unary:
	*top = apply(code[-1], 0, *top);
	goto *labels[*code++];
stop:
	return *top;
}

static long evaluate(const char *text)
{
	struct parser parser = { .next = text };

	if (setjmp(parser.failure))
		return -1;
	parse_sum(&parser);
	emit(&parser, STOP);
	return execute(parser.code);
}

static int compare(const void *left, const void *right)
{
	return (*(const long *)left > *(const long *)right) -
	       (*(const long *)left < *(const long *)right);
}

static long double blend(long double mean, double value, float weight)
{
	return mean + (value - mean) / weight;
}

static struct summary summarise(const long *values, size_t count)
{
	long sorted[count];
	long double mean = 0;

	memcpy(sorted, values, sizeof(sorted));
	qsort(sorted, count, sizeof(*sorted), compare);
	for (size_t i = 0; i < count; i++)
		mean = blend(mean, (double)sorted[i], (float)i + 1);
	return (struct summary){ sorted[0], sorted[count - 1], mean };
}

static void *work(void *count)
{
	_Alignas(64) long values[COUNT];

	for (size_t i = 0; i < *(size_t *)count; i++)
		values[i] = evaluate(expressions[i]);

	struct summary summary = summarise(values, *(size_t *)count);

	say("%ld to %ld, mean %.2Lf, %ld steps\n", summary.least, summary.most, summary.mean,
	    steps);
	return NULL;
}

int main(void)
{
	size_t some = 3, all = COUNT;
	pthread_t thread;

	if (pthread_create(&thread, NULL, work, &some) || pthread_join(thread, NULL))
		return 1;
	work(&all);
	return 0;
}
