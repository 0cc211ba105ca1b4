/* Threads take turns to run a set of fibers, so each fiber moves at every step. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

#include "fiber.h"

#define THREADS 3
#define FIBERS 20
#define ROUNDS 60
#define STACK_SIZE 32768

static struct fiber scheduler, fibers[FIBERS];
static _Alignas(16) char stacks[FIBERS][STACK_SIZE];
static sem_t turns[THREADS];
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

FN static void take_turn(unsigned long id)
{
	yield();
	work(id);
	KEEP();
}

FN static void body(void)
{
	for (unsigned long id = current;;)
		take_turn(id);
}

FN static void resume(void)
{
	fiber_switch(&scheduler, &fibers[current]);
	KEEP();
}

FN static void *worker(void *argument)
{
	sem_t *turn = argument;

	for (int round = 0; round < ROUNDS / THREADS; round++) {
		sem_wait(turn);
		for (current = 0; current < FIBERS; current++)
			resume();
		sem_post(&turns[(turn - turns + 1) % THREADS]);
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < FIBERS; i++)
		fiber_create(&fibers[i], stacks[i], STACK_SIZE, body);
	for (int i = 0; i < THREADS; i++)
		sem_init(&turns[i], 0, i == 0);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, worker, &turns[i]);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("sum %lu\n", sum);
	return 0;
}
