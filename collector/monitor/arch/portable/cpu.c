/* A CPU that has no code of its own. Nothing but the facts is asked for. */
#include "collector/monitor/arch/cpu.h"

/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter): other CPUs use them. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct cpu_facts cpu_facts(void)
{
	return (struct cpu_facts){ .site_bytes = CPU_SITE_CODE_BYTES };
}

uint64_t cpu_register(const struct cpu_state *state, int number)
{
	return 0;
}

uint64_t cpu_thread_descriptor(const struct cpu_state *state)
{
	return 0;
}

uint64_t cpu_next_address(const struct cpu_state *state)
{
	return 0;
}

void cpu_move(struct cpu_state *state, uint64_t address)
{
}

bool cpu_resume_system_call(struct cpu_state *state, uint32_t tid, bool from_start)
{
	return false;
}

void cpu_look_ahead(struct cpu_state *state, uint32_t tid)
{
}

void cpu_complete(struct cpu_state *state, uint32_t tid)
{
}

void cpu_set_link(struct cpu_state *state, uint64_t address)
{
}

void cpu_come_back(struct cpu_state *state)
{
}

bool cpu_restarts_by_hand(const struct cpu_state *state)
{
	return false;
}

bool cpu_is_blocked(const struct cpu_state *state)
{
	return false;
}

bool cpu_can_call(uint32_t tid)
{
	return false;
}

bool cpu_signs_return_address(const uint8_t *code, size_t size)
{
	return false;
}

bool cpu_is_idle(const struct cpu_state *state)
{
	return false;
}

struct cpu_system_call cpu_last_call(const struct cpu_state *state)
{
	return (struct cpu_system_call){ 0 };
}

struct cpu_finish cpu_finish_for(const struct cpu_state *state)
{
	return (struct cpu_finish){ 0 };
}

void cpu_begin_finish(struct cpu_state *state, uint64_t finisher, uint64_t finish_address,
		      const struct cpu_system_call *call)
{
}

uint64_t cpu_finish_start(const struct cpu_state *state)
{
	return 0;
}

bool cpu_end_finish(struct cpu_state *state, const uint8_t code[CPU_FINISH_CODE_BYTES],
		    const struct cpu_finish *finish)
{
	return false;
}

size_t cpu_write_frame(uint8_t *frame, size_t capacity, uint64_t address,
		       const struct cpu_state *state, const uint8_t *vectors, size_t vector_bytes,
		       uint64_t signal_mask)
{
	return 0;
}

void cpu_begin_call(struct cpu_state *state, const struct cpu_call *call)
{
}

uint64_t cpu_call_result(const struct cpu_state *state)
{
	return 0;
}

bool cpu_follows_call(const uint8_t bytes[CPU_CALL_BYTES])
{
	return false;
}

uint64_t cpu_site_word(const uint8_t code[CPU_SITE_CODE_BYTES], uint64_t site)
{
	return 0;
}
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
