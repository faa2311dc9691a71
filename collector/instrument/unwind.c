/*
 * Reads from .eh_frame where each function lies, and where its return address is at each
 * instruction. libdw splits the table into entries, but answers only for one address at a time,
 * running the entry from its start, which is too slow for every instruction of a program.
 */
#include "collector/instrument/binary.h"

#include "common/program.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum { RETURN_COLUMN = 16, MAX_REMEMBERED = 16 };

/* Reading past the end gives zeroes, and sets failed. */
struct reader {
	const uint8_t *at, *end;
	bool failed;
};

static uint64_t read_fixed(struct reader *reader, size_t bytes)
{
	uint64_t value = 0;

	reader->failed |= bytes > (size_t)(reader->end - reader->at);
	if (reader->failed)
		return 0;
	memcpy(&value, reader->at, bytes);
	reader->at += bytes;
	return value;
}

static uint64_t read_leb(struct reader *reader, bool is_signed)
{
	uint64_t value = 0, byte;
	int shift = 0;

	do {
		byte = read_fixed(reader, 1);
		value |= (byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80 && shift < 63);
	return is_signed && byte & 0x40 ? value | UINT64_MAX << shift : value;
}

static void skip_block(struct reader *reader)
{
	uint64_t size = read_leb(reader, false);

	reader->failed |= size > (uint64_t)(reader->end - reader->at);
	reader->at += reader->failed ? 0 : size;
}

static uint64_t read_encoded(struct reader *reader, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)read_fixed(reader, 4);
	case DW_EH_PE_udata4:
		return read_fixed(reader, 4);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return read_fixed(reader, 8);
	default:
		reader->failed = true;
		return 0;
	}
}

struct machine {
	struct binary *binary;
	const Dwarf_CIE *common;
	struct cfa_row row, remembered[MAX_REMEMBERED];
	size_t depth;
	uint64_t start;
	bool unusual; /* at the start, something other than the return address is saved, or that is
			 not */
};

static void advance(struct machine *machine, uint64_t delta)
{
	array_push(machine->binary->rows, machine->row);
	machine->row.address += delta * machine->common->code_alignment_factor;
}

static void note_rule(struct machine *machine, uint64_t column, bool is_return_word)
{
	if (machine->row.address == machine->start)
		machine->unusual |= column != RETURN_COLUMN || !is_return_word;
}

static void keep_or_restore(struct machine *machine, struct reader *reader, bool keep)
{
	uint64_t address = machine->row.address;

	reader->failed |= machine->depth == (keep ? MAX_REMEMBERED : 0);
	if (reader->failed)
		return;
	if (keep)
		machine->remembered[machine->depth++] = machine->row;
	else
		machine->row = machine->remembered[--machine->depth];
	machine->row.address = address;
}

static void define_cfa(struct machine *machine, struct reader *reader, uint64_t code)
{
	bool factored = code == DW_CFA_def_cfa_sf || code == DW_CFA_def_cfa_offset_sf;

	if (code != DW_CFA_def_cfa_offset && code != DW_CFA_def_cfa_offset_sf)
		machine->row.reg = (int)(read_leb(reader, false) & 0xff);
	if (code != DW_CFA_def_cfa_register)
		machine->row.offset =
			(int64_t)(read_leb(reader, factored) *
				  (factored ? (uint64_t)machine->common->data_alignment_factor :
					      1));
}

static void run_extended(struct machine *machine, struct reader *reader, uint64_t code)
{
	switch (code) {
	case DW_CFA_nop:
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance(machine, read_fixed(reader, (size_t)1 << (code - DW_CFA_advance_loc1)));
		break;
	case DW_CFA_remember_state:
	case DW_CFA_restore_state:
		keep_or_restore(machine, reader, code == DW_CFA_remember_state);
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		define_cfa(machine, reader, code);
		break;
	case DW_CFA_def_cfa_expression:
		machine->row.reg = CFA_OTHER;
		skip_block(reader);
		break;
	case DW_CFA_GNU_args_size:
	case DW_CFA_restore_extended:
		read_leb(reader, false);
		break;
	case DW_CFA_undefined:
	case DW_CFA_same_value:
		note_rule(machine, read_leb(reader, false), false);
		break;
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		note_rule(machine, read_leb(reader, false), false);
		read_leb(reader, false);
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		note_rule(machine, read_leb(reader, false), false);
		skip_block(reader);
		break;
	default:
		reader->failed = true;
	}
}

static bool run(struct machine *machine, struct reader reader)
{
	while (reader.at < reader.end && !reader.failed) {
		uint64_t code = read_fixed(&reader, 1), low = code & 0x3f;

		if (code - low == DW_CFA_advance_loc)
			advance(machine, low);
		else if (code - low == DW_CFA_offset)
			note_rule(
				machine, low,
				read_leb(&reader, false) *
						(uint64_t)machine->common->data_alignment_factor ==
					(uint64_t)-8);
		else if (code - low != DW_CFA_restore)
			run_extended(machine, &reader, code);
	}
	return !reader.failed;
}

static uint8_t address_encoding(const Dwarf_CIE *common)
{
	struct reader reader = { common->augmentation_data, common->augmentation_data };

	if (common->augmentation[0] != 'z' || !common->augmentation_data)
		return DW_EH_PE_absptr;
	reader.end += common->augmentation_data_size;
	for (const char *letter = common->augmentation + 1; strchr("LPR", *letter) && *letter;
	     letter++) {
		uint8_t encoding = (uint8_t)read_fixed(&reader, 1);

		if (*letter == 'R')
			return encoding;
		if (*letter == 'P')
			read_encoded(&reader, encoding);
	}
	return DW_EH_PE_absptr;
}

static void read_entry(struct binary *binary, const Dwarf_CIE *common, const Dwarf_FDE *entry,
		       uint64_t entry_address)
{
	struct reader reader = { entry->start, entry->end };
	uint8_t encoding = address_encoding(common);
	struct unwind_range range = { .first_row = binary->rows.count };
	struct machine machine = { .binary = binary, .common = common };
	const struct cfa_row *first;
	bool understood;

	range.address = read_encoded(&reader, encoding) +
			((encoding & 0x70) == DW_EH_PE_pcrel ? entry_address : 0);
	range.size = read_encoded(&reader, encoding);
	if (common->augmentation[0] == 'z')
		skip_block(&reader);
	if (reader.failed || !range.size)
		return;
	machine.start = machine.row.address = range.address;
	understood = run(&machine, (struct reader){ common->initial_instructions,
						    common->initial_instructions_end }) &&
		     run(&machine, reader);
	advance(&machine, 0);
	range.rows = binary->rows.count - range.first_row;
	first = &binary->rows.items[range.first_row];
	range.begins_as_call = understood && !machine.unusual && first->reg == CFA_RSP &&
			       first->offset == 8 && !strchr(common->augmentation, 'S');
	array_push(binary->ranges, range);
}

static int compare_ranges(const void *left, const void *right)
{
	return COMPARE(((const struct unwind_range *)left)->address,
		       ((const struct unwind_range *)right)->address);
}

void unwind_read(struct binary *binary, Elf_Data *eh_frame, uint64_t address)
{
	const unsigned char *identity = (const unsigned char *)elf_getident(binary->elf, NULL);
	Dwarf_CFI_Entry entry, common;
	Dwarf_Off after_common;

	for (Dwarf_Off at = 0, next; !dwarf_next_cfi(identity, eh_frame, true, at, &next, &entry);
	     at = next)
		if (!dwarf_cfi_cie_p(&entry) &&
		    !dwarf_next_cfi(identity, eh_frame, true, entry.fde.CIE_pointer, &after_common,
				    &common) &&
		    dwarf_cfi_cie_p(&common))
			read_entry(binary, &common.cie, &entry.fde,
				   address + (uint64_t)(entry.fde.start -
							(const uint8_t *)eh_frame->d_buf));
	array_sort(binary->ranges, compare_ranges);
}
