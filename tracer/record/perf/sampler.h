/*
 * Writes samples as their threads'. The kernel's records says which threads and program images
 * there are. Each gets a record with its first sample, and the runtime's first word of it claims
 * that.
 */
#pragma once

#include "record/perf/resolver.h"

struct recording;
struct process;

/* It does nothing while its rings are closed. Times are CLOCK_MONOTONIC. */
struct sampler {
	struct recording *recording;
	struct sample_rings rings;
	struct resolver resolver;
	uint64_t samples, faults, throttles; /* of all runs */
	uint64_t threads; /* that have records, and that no stream has claimed */
	bool has_foreigners; /* processes whose pids are not those that the kernel reports */

	/* The rest are of this run. An id keeps its place for the next that has it. */
	VECTOR(struct task *) tasks;
	VECTOR(struct image *) images;
	struct map task_numbers, image_numbers; /* by id */
	pid_t program;
	char *const *command; /* the program's, until its exec */
};

/* The counters must outlive it. */
void sampler_init(struct sampler *sampler, struct recording *recording,
		  const struct counters *counters);
void sampler_deinit(struct sampler *sampler);

static inline bool sampler_is_on(const struct sampler *sampler)
{
	return sampler->rings.kernel.all.count;
}

/* Each begins a run: of a process that has yet to exec the command, or of one that is running. */
bool sampler_await(struct sampler *sampler, pid_t pid, char *const *command);
bool sampler_attach(struct sampler *sampler, pid_t pid);

/* Writes all that is left of the run, and returns how many samples were lost, at least. */
uint64_t sampler_finish(struct sampler *sampler);

/*
 * Takes the records up to a time that has passed. All that the runtime posted before it must have
 * been taken. True if it came fast enough to need polling for.
 */
bool sampler_drain(struct sampler *sampler, uint64_t until);
void sampler_flush(struct sampler *sampler);

/* For the runtime's word of a process or a thread, once the records up to that has been taken. */
struct process *sampler_claim_process(struct sampler *sampler, pid_t pid);
/* The number of its record, for the caller to write; or 0 if nothing is sampled. */
uint32_t sampler_claim_thread(struct sampler *sampler, pid_t pid, pid_t tid);
void sampler_note_trampoline_area(struct sampler *sampler, pid_t pid, uint64_t start,
				  uint64_t size);
