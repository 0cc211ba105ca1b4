/*
 * Fibers that share one stack, and are copied away from it and back. With an argument that stack
 * is the unused part of the thread's own, so that a switch looks just like a longjmp.
 */
#include <stdio.h>
#include <string.h>

#include "fiber.h"

#define FIBERS 50
#define ROUNDS 20
#define STACK_SIZE 16384
#define SCHEDULER_ROOM 6144

static struct fiber scheduler, fibers[FIBERS];
static _Alignas(16) char separate_stack[STACK_SIZE], copies[FIBERS][STACK_SIZE];
static unsigned long current, sum;

FN static void yield(void)
{
	fiber_switch(&fibers[current], &scheduler);
	KEEP();
}

FN static void work(unsigned long value)
{
	sum = sum * 31 + value;
}

/* NOLINTNEXTLINE(misc-no-recursion): gives the fibers stacks of different depths */
FN static void descend(unsigned long id, unsigned long depth)
{
	if (depth)
		descend(id, depth - 1);
	else
		yield();
	work(id);
	KEEP();
}

FN static void body(void)
{
	for (unsigned long id = current;;)
		descend(id, id % 2);
}

FN static void resume(char *stack, int round)
{
	memcpy(stack, copies[current], STACK_SIZE);
	if (!round)
		fiber_create(&fibers[current], stack, STACK_SIZE, body);
	fiber_switch(&scheduler, &fibers[current]);
	memcpy(copies[current], stack, STACK_SIZE);
	KEEP();
}

int main(int argc, char **argv)
{
	uintptr_t below = (uintptr_t)__builtin_frame_address(0) - SCHEDULER_ROOM - STACK_SIZE;
	char *stack = argc > 1 ? (char *)(below / 16 * 16) : separate_stack;

	for (int round = 0; round < ROUNDS; round++)
		for (current = 0; current < FIBERS; current++)
			resume(stack, round);
	printf("sum %lu\n", sum);
	return 0;
}
