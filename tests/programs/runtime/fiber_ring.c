/* 1,000 fibers on adjacent stacks, each of which switches straight to the next. */
#include <stdio.h>

#include "fiber.h"

#define FIBERS 1000
#define ROUNDS 4
#define STACK_SIZE 6144
#ifndef STORAGE
#define STORAGE static
#endif

static struct fiber home, fibers[FIBERS];
static unsigned long turns, sum;

FN static void pass_on(void)
{
	struct fiber *self = &fibers[turns % FIBERS];

	turns++;
	fiber_switch(self, turns == FIBERS * ROUNDS ? &home : &fibers[turns % FIBERS]);
	KEEP();
}

FN static void work(unsigned long value)
{
	sum = sum * 31 + value;
}

FN static void take_turn(unsigned long id)
{
	work(id);
	pass_on();
	KEEP();
}

FN static void even_body(void)
{
	for (unsigned long id = turns;;)
		take_turn(id);
}

FN static void odd_body(void)
{
	for (unsigned long id = turns;;)
		take_turn(3 * id);
}

/* With an argument, each stack lies below the one before, as a callee's frame would. */
int main(int argc, char **argv)
{
	STORAGE _Alignas(16) char stacks[FIBERS][STACK_SIZE];

	for (int i = 0; i < FIBERS; i++)
		fiber_create(&fibers[i], stacks[argc > 1 ? FIBERS - 1 - i : i], STACK_SIZE,
			     i % 2 ? odd_body : even_body);
	fiber_switch(&home, &fibers[0]);
	work(1);
	printf("%lu turns, sum %lu\n", turns, sum);
	return 0;
}
