/* Takes the runtime's notices, which tell of processes and ask for things, to whom they concern. */
#pragma once

#include "record/output/output.h"
#include "record/perf/sampler.h"
#include "record/symbolize/plans.h"

struct notice_receivers {
	struct processes *processes;
	struct sampler *sampler;
	struct plans *plans;
	struct output *output;
};

/* The process with the runtime's id. A new one may have a record already, from ptrace or perf. */
struct process *notices_claim_process(const struct notice_receivers *to, uint32_t id, pid_t pid,
				      bool foreign_pids);

/* False if the notice makes no sense. */
bool notices_take(const struct notice_receivers *to, const struct ftr_notice *notice);
