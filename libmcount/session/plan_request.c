#include "session/plan_request.h"

#include "session/process.h"
#include "session/session.h"
#include "session/wait.h"
#include "system/table.h"

/* A bit for each plan whose checksum is right, so that a process checks each plan only once. */
static PER_SESSION uint64_t verified[FTR_MAX_MODULES / 64];

static uint32_t answer_for(uint32_t index)
{
	uint32_t answer = __atomic_load_n(&shared->modules[index].plan, __ATOMIC_SEQ_CST);

	if (!answer)
		session_post(shared->posted_plans, index);
	return answer;
}

void plan_request(uint32_t index)
{
	if (index)
		answer_for(index);
}

static bool is_intact(uint32_t word)
{
	const struct ftr_plan *plan = (const struct ftr_plan *)&FTR_ENTRY(shared, plans, word);
	size_t room = (FTR_LENGTH(plans) - word) * sizeof(uint64_t);

	return room >= sizeof(*plan) && room >= ftr_plan_size(plan) &&
	       plan->checksum == ftr_plan_checksum(plan);
}

const struct ftr_plan *plan_await(uint32_t index)
{
	struct wait wait = { .answers = &shared->module_answers };
	uint32_t word = 0;

	while (index && !word && wait_continues(&wait))
		word = answer_for(index);
	if (index && !word)
		plan_report(index, FTR_FAILED_UNANSWERED);
	if (!word || word >= FTR_LENGTH(plans))
		return NULL;
	if (!(verified[index / 64] >> (index % 64) & 1) && !is_intact(word)) {
		plan_report(index, FTR_FAILED_CHANGED);
		return NULL;
	}
	__atomic_or_fetch(&verified[index / 64], 1ULL << (index % 64), __ATOMIC_RELAXED);
	return (const struct ftr_plan *)&FTR_ENTRY(shared, plans, word);
}

bool plan_has_hooked(const struct ftr_plan *plan, uint64_t address)
{
	const uint64_t *entry = ftr_plan_hooked(plan);

	for (size_t left = plan->hooked; left > 1; left -= left / 2)
		entry += entry[left / 2] <= address ? left / 2 : 0;
	return plan->hooked && *entry == address;
}

void plan_report(uint32_t index, enum ftr_plan_failure failure)
{
	process_notify(
		&(struct notice){ .kind = FTR_NOTICE_UNAPPLIED, .id = failure, .value = index });
}
