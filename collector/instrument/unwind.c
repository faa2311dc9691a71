/*
 * Reads from .eh_frame where each function lies, and where its return address is at each
 * instruction. libdw splits the table into entries, but answers only for one address at a time,
 * running the entry from its start, which is too slow for every instruction of a program.
 */
#include "collector/instrument/binary.h"

#include "common/program.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_REMEMBERED = 16, NEGATE_SIGNING_WITH_PC = 0x2c, NEGATE_SIGNING };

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

/* Runs one entry's instructions. */
struct interpreter {
	struct binary *binary;
	const Dwarf_CIE *common;
	struct cfa_row row, remembered[MAX_REMEMBERED];
	size_t depth;
	uint64_t start;
	bool unusual; /* at the start, the saved words are not just the return address */
	bool is_outermost;
};

static void advance(struct interpreter *interpreter, uint64_t delta)
{
	array_push(interpreter->binary->rows, interpreter->row);
	interpreter->row.address += delta * interpreter->common->code_alignment_factor;
}

static void note_rule(struct interpreter *interpreter, uint64_t column, bool is_return_word)
{
	if (interpreter->row.address == interpreter->start)
		interpreter->unusual |= column != arch.return_column || !is_return_word;
}

static void keep_or_restore(struct interpreter *interpreter, struct reader *reader, bool keep)
{
	uint64_t address = interpreter->row.address;

	reader->failed |= interpreter->depth == (keep ? MAX_REMEMBERED : 0);
	if (reader->failed)
		return;
	if (keep)
		interpreter->remembered[interpreter->depth++] = interpreter->row;
	else
		interpreter->row = interpreter->remembered[--interpreter->depth];
	interpreter->row.address = address;
}

static void define_cfa(struct interpreter *interpreter, struct reader *reader, uint64_t code)
{
	bool factored = code == DW_CFA_def_cfa_sf || code == DW_CFA_def_cfa_offset_sf;

	if (code != DW_CFA_def_cfa_offset && code != DW_CFA_def_cfa_offset_sf)
		interpreter->row.reg = (int)(read_leb(reader, false) & 0xff);
	if (code != DW_CFA_def_cfa_register)
		interpreter->row.offset =
			(int64_t)(read_leb(reader, factored) *
				  (factored ? (uint64_t)interpreter->common->data_alignment_factor :
					      1));
}

static void run_extended(struct interpreter *interpreter, struct reader *reader, uint64_t code)
{
	uint64_t column;

	switch (code) {
	case DW_CFA_nop:
	case NEGATE_SIGNING:
	case NEGATE_SIGNING_WITH_PC:
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance(interpreter, read_fixed(reader, (size_t)1 << (code - DW_CFA_advance_loc1)));
		break;
	case DW_CFA_remember_state:
	case DW_CFA_restore_state:
		keep_or_restore(interpreter, reader, code == DW_CFA_remember_state);
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		define_cfa(interpreter, reader, code);
		break;
	case DW_CFA_def_cfa_expression:
		interpreter->row.reg = REGISTER_NONE;
		skip_block(reader);
		break;
	case DW_CFA_GNU_args_size:
	case DW_CFA_restore_extended:
		read_leb(reader, false);
		break;
	case DW_CFA_undefined:
	case DW_CFA_same_value:
		column = read_leb(reader, false);
		interpreter->is_outermost |=
			code == DW_CFA_undefined && column == arch.return_column;
		note_rule(interpreter, column, false);
		break;
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		note_rule(interpreter, read_leb(reader, false), false);
		read_leb(reader, false);
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		note_rule(interpreter, read_leb(reader, false), false);
		skip_block(reader);
		break;
	default:
		reader->failed = true;
	}
}

static bool run(struct interpreter *interpreter, struct reader reader)
{
	while (reader.at < reader.end && !reader.failed) {
		uint64_t code = read_fixed(&reader, 1), low = code & 0x3f;

		if (code - low == DW_CFA_advance_loc)
			advance(interpreter, low);
		else if (code - low == DW_CFA_offset)
			note_rule(interpreter, low,
				  read_leb(&reader, false) * (uint64_t)interpreter->common
								     ->data_alignment_factor ==
					  -(uint64_t)arch.call_bytes);
		else if (code - low != DW_CFA_restore)
			run_extended(interpreter, &reader, code);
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
	struct interpreter interpreter = { .binary = binary, .common = common };
	const struct cfa_row *first;
	bool understood;

	range.address = read_encoded(&reader, encoding) +
			((encoding & 0x70) == DW_EH_PE_pcrel ? entry_address : 0);
	range.size = read_encoded(&reader, encoding);
	if (common->augmentation[0] == 'z')
		skip_block(&reader);
	if (reader.failed || !range.size)
		return;
	interpreter.start = interpreter.row.address = range.address;
	understood = run(&interpreter, (struct reader){ common->initial_instructions,
							common->initial_instructions_end }) &&
		     run(&interpreter, reader);
	advance(&interpreter, 0);
	range.rows = binary->rows.count - range.first_row;
	first = &binary->rows.items[range.first_row];
	range.begins_as_call = understood && !interpreter.unusual && cfa_is_at_call(first) &&
			       !strchr(common->augmentation, 'S');
	range.is_outermost = interpreter.is_outermost;
	array_push(binary->ranges, range);
}

static int compare_ranges(const void *left, const void *right)
{
	return COMPARE(((const struct unwind_range *)left)->address,
		       ((const struct unwind_range *)right)->address);
}

static int compare_with_range(const void *key, const void *item)
{
	const struct unwind_range *range = item;
	uint64_t address = *(const uint64_t *)key;

	return address < range->address ? -1 : address - range->address >= range->size;
}

const struct unwind_range *unwind_find(const struct binary *binary, uint64_t address)
{
	return binary->ranges.count ? bsearch(&address, binary->ranges.items, binary->ranges.count,
					      sizeof(struct unwind_range), compare_with_range) :
				      NULL;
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
