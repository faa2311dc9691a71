/* An ELF file, through all that the monitor and vsinstr do with one. */
#include "collector/instrument/counting.h"
#include "collector/instrument/leaps.h"
#include "collector/instrument/libcalls.h"
#include "collector/instrument/planner.h"
#include "collector/instrument/readers.h"
#include "collector/instrument/rewrite.h"
#include "collector/instrument/slots.h"
#include "collector/machine/x86_64/stubs.h"
#include "collector/protocol/cells.h"
#include "collector/selection/note.h"
#include "common/program.h"
#include "common/symbols/signature.h"
#include "common/symbols/source.h"
#include "tests/fuzz/fuzz.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define PATH "/opt/app/sample"
#define EXPORTED __attribute__((visibility("default")))

static bool is_running;

/* A file can name others, for its debug information. Neither we nor libdw may open those. */
EXPORTED int open(const char *file, int oflag, ...)
{
	if (!is_running)
		return openat(AT_FDCWD, file, oflag, 0600);
	errno = ENOENT;
	return -1;
}

/* Each section gets a block of its own, so that the sanitizer sees a read beyond it. */
EXPORTED Elf *elf_begin(int fildes, Elf_Cmd cmd, Elf *ref)
{
	__typeof__(elf_begin) *real = dlsym(RTLD_NEXT, "elf_begin");

	(void)cmd;
	return real(fildes, ELF_C_READ, ref);
}

/* libelf would forget to free those blocks once it had read the whole file. */
EXPORTED char *elf_rawfile(Elf *elf, size_t *nbytes)
{
	__typeof__(elf_rawfile) *real = dlsym(RTLD_NEXT, "elf_rawfile");

	return is_running ? NULL : real(elf, nbytes);
}

static void describe_address(struct symbols *symbols, uint64_t address)
{
	const struct symbol *holder = symbols_holding(symbols, address);
	struct source_place place;
	const char *names[4];
	size_t count = symbols_inlined(symbols, address, names, COUNT_OF(names));

	REQUIRE(!holder || address - holder->address < holder->size);
	REQUIRE(count <= COUNT_OF(names));
	if (!symbols_place(symbols, address, &place))
		return;
	REQUIRE(place.file && !place.inlined == !place.own_file);
	if (place.inlined && count < COUNT_OF(names))
		REQUIRE(count && place.inlined == names[count - 1]);
	source_place_release(&place);
}

static void describe_value(const struct value *value, uint64_t word)
{
	REQUIRE(value->kind == VALUE_OTHER || (value->bytes >= 1 && value->bytes <= sizeof(word)));
	REQUIRE(value->place != IN_INTEGER_REGISTER || value->index < 6);
	REQUIRE(value->place != IN_FLOAT_REGISTER || value->index < 8);
	free(value_describe(value, word));
}

static void describe_signature(struct symbols *symbols, uint64_t address)
{
	struct signature signature;

	if (!signature_read(&signature, symbols, address))
		return;
	array_each(parameter, signature.parameters) {
		REQUIRE(parameter->name);
		describe_value(parameter, address);
	}
	describe_value(&signature.result, ~address);
	signature_release(&signature);
}

static void name_variables(struct symbols *symbols)
{
	enum { MOST_SECTIONS = 64, PARTS = 16 };
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	for (int i = 0; i < MOST_SECTIONS && (section = elf_nextscn(symbols_elf(symbols), section));
	     i++) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_WRITE))
			continue;
		for (uint64_t part = 0; part < PARTS; part++)
			free(symbols_variable(symbols,
					      header.sh_addr + header.sh_size * part / PARTS));
	}
}

static void name_functions(struct symbols *symbols, struct selection *selection)
{
	size_t count;
	const struct symbol *all = symbols_all(symbols, &count);

	for (size_t i = 0; i < count; i++) {
		struct names names;
		uint64_t line;

		names_init(&names, symbols, PATH, symbols_origin(symbols, &all[i])->address);
		selection_takes(selection, (struct selected_module){ PATH }, &names);
		selection_triggers(selection, (struct selected_module){ PATH }, &names);
		names_release(&names);
		free(symbols_source(symbols, all[i].address, &line));
		describe_signature(symbols, all[i].address);
		for (uint64_t quarter = 0; quarter < 4; quarter++)
			describe_address(symbols, all[i].address + all[i].size / 4 * quarter);
	}
}

static void add_stub(void *planner, const struct routine *stub, const char *name)
{
	planner_add(planner, stub, FIRST_FUNCTION, *name & 1 ? HEAD_WITH_TRIGGERS : HEAD_PLAIN,
		    *name & 2);
}

/* The runtime writes where a plan tells it to. */
static void check_plan(const struct planner *planner, const struct binary *binary)
{
	uint64_t size = planner_write(planner, NULL, 0);
	struct plan *plan = must_calloc(size, 1);

	planner_write(planner, plan, size);
	for (uint64_t i = 0; i < plan->fixups; i++)
		REQUIRE(plan_fixups(plan)[i] % FIXUP_COUNTERS + sizeof(uint32_t) <=
			plan->image_bytes);
	for (uint64_t i = 0; i < plan->patches; i++) {
		const struct patch *patch = &plan_patches(plan)[i];

		REQUIRE(patch->size <= PATCH_MAX_BYTES);
		REQUIRE(patch->kind == PATCH_STUB_ONLY ? !patch->size : patch->size >= JUMP_BYTES);
		REQUIRE(patch->address >= binary->code_start &&
			patch->address + patch->size <= binary->code_end);
		REQUIRE(patch->stub +
				(patch->kind == PATCH_SLOT_USE ? JUMP_BYTES : STUB_PROBE_BYTES) <
			plan->image_bytes);
	}
	free(plan);
}

static uint32_t give_pair_id(void *context, uint64_t caller, uint32_t function)
{
	(void)context;
	return caller % 16 == 1 ? 0 : function + 1;
}

static bool may_be_counted(void *context, const char *name)
{
	(void)context;
	return *name & 1;
}

static void plan_counters(const struct survey *survey)
{
	struct counted *counted = must_calloc(survey->routines.count + 1, sizeof(*counted));
	struct map loose_calls = { 0 };
	struct planner planner;

	planner_init(&planner);
	array_each(routine, survey->routines)
		if (routine->is_function && !routine->skipped)
			counted[routine - survey->routines.items] =
				(struct counted){ FIRST_FUNCTION, routine->size % 16 == 1 };
	counting_plan(&planner, survey, counted,
		      (struct counting_session){ give_pair_id, may_be_counted, &loose_calls });
	map_release(&loose_calls);
	check_plan(&planner, survey->binary);
	planner_release(&planner);
	free(counted);
}

static void plan_probes(const struct binary *binary, struct symbols *symbols)
{
	struct planner planner;
	struct survey survey;
	struct slot_calls slot_calls;

	survey_init(&survey, binary, symbols);
	planner_init(&planner);
	leaps_announce(&planner, &survey);
	slot_calls_init(&slot_calls, &planner, &survey, may_be_counted, NULL);
	array_each(routine, survey.routines)
		if (routine->is_function && !routine->skipped)
			planner_add(&planner, routine, FIRST_FUNCTION, HEAD_PLAIN,
				    routine->size & 1);
	libcalls_each(&survey, add_stub, &planner);
	slot_calls_plan(&slot_calls, &planner, add_stub, &planner);
	readers_plan(&planner, &survey);
	readers_plan_loader(&planner, binary);
	leaps_plan(&planner, &survey, true);
	check_plan(&planner, binary);
	slot_calls_release(&slot_calls);
	planner_release(&planner);
	plan_counters(&survey);
	survey_release(&survey);
}

static void rewrite(const uint8_t *data, size_t size)
{
	char *copy = memcpy(must_calloc(size, 1), data, size);
	Elf *elf = elf_memory(copy, size);

	rewrite_binary(elf, "libvsperf.so.0", "libcalls\n", nowhere());
	elf_end(elf);
	free(copy);
}

/* Returns whether it can be probed. */
static bool examine(struct symbols *symbols)
{
	char *carried = vsinstr_note_read(symbols_elf(symbols));
	struct selection selection = { 0 };
	struct binary binary;
	const uint8_t *id;
	bool can_probe;

	if (carried)
		vsinstr_note_apply(carried, (struct selected_module){ PATH }, &selection,
				   &selection.choices);
	symbols_build_id(symbols, &id);
	symbols_imports(symbols, "__cyg_profile_func_enter");
	name_functions(symbols, &selection);
	name_variables(symbols);
	can_probe = !binary_init(&binary, symbols);
	if (can_probe) {
		binary_checksum(&binary);
		plan_probes(&binary, symbols);
	}
	binary_release(&binary);
	selection_release(&selection);
	free(carried);
	return can_probe;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	return mutate_in_place(data, size, capacity, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct symbols *symbols;
	bool can_probe;

	/* With neither of these, there is no cache of plans. */
	unsetenv("HOME");
	unsetenv("XDG_CACHE_HOME");
	is_running = true;
	symbols = symbols_open(memory_file(data, size), PATH);
	can_probe = symbols && examine(symbols);
	symbols_close(symbols);
	is_running = false;
	if (can_probe)
		rewrite(data, size);
	return 0;
}
