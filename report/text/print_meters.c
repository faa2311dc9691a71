/* Prints the call paths and the functions that have the most of a meter: allocations, and counters.
 */
#include "report/profile/metered.h"
#include "report/text/print.h"

#include <string.h>

enum { LEAST_WIDTH = 10, SHARE_WIDTH = 8, GAP = 2, LEAST_NAME_WIDTH = 16, MOST_COLUMNS = 4 };
enum { LISTED_ROWS = 10, LISTED_COUNTER_ROWS = 20 };

struct meter_column {
	const char *heading; /* NULL after the last */
	uint32_t meter;
	int side;
	bool is_share;
};

struct meter_table {
	const char *title;
	struct meter_column order;
	struct meter_column columns[MOST_COLUMNS + 1];
	bool of_paths;
};

struct listing {
	struct page *page;
	const struct profile *profile;
	struct metered_list paths, functions;
	uint64_t top;
};

static size_t width_of(const struct listing *listing, const struct meter_column *column)
{
	size_t width =
		GAP + strlen(meter_figure(column->meter, profile_reading(listing->profile, NO_INDEX,
									 column->meter))
				     .text);

	if (column->is_share)
		return SHARE_WIDTH;
	return width > LEAST_WIDTH ? width : LEAST_WIDTH;
}

static void put_headings(const struct listing *listing, const struct meter_table *table)
{
	struct page *page = listing->page;

	page_end_line(page);
	page_paragraph(page, STYLE_STRONG, "", "%s", table->title);
	for (const struct meter_column *column = table->columns; column->heading; column++)
		page_right(page, STYLE_FAINT, width_of(listing, column), column->heading);
	page_end_line(page);
}

static void put_item(const struct listing *listing, const struct meter_table *table,
		     const struct metered_list *list, const struct metered *item)
{
	struct page *page = listing->page;
	size_t used = GAP, room;

	for (const struct meter_column *column = table->columns; column->heading; column++) {
		uint64_t value = metered_reading(list, item, column->meter, column->side);
		uint64_t whole = profile_reading(listing->profile, item->piece, column->meter);
		struct figure figure = column->is_share ? figure_share(share_of(value, whole)) :
							  meter_figure(column->meter, value);

		page_right(page, value ? STYLE_PLAIN : STYLE_FAINT, width_of(listing, column),
			   value ? figure.text : "-");
		used += width_of(listing, column);
	}
	page_skip(page, GAP);
	room = page->width > used + LEAST_NAME_WIDTH ? page->width - used : LEAST_NAME_WIDTH;
	if (table->of_paths)
		print_path(page, listing->profile, item->row, room);
	else
		page_function(page, STYLE_PLAIN, room, row_name(listing->profile, item->row));
	page_end_line(page);
}

static void put_table(struct listing *listing, const struct meter_table *table, uint32_t piece)
{
	const struct metered_list *list = table->of_paths ? &listing->paths : &listing->functions;
	struct metered_list part = *list;
	uint64_t count = 0;

	metered_list_narrow(&part, piece);
	metered_list_sort(&part, table->order.meter, table->order.side);
	array_each(item, part.all) {
		if (!metered_reading(list, item, table->order.meter, table->order.side) &&
		    (table->order.meter < METER_COUNTERS ||
		     !metered_reading(list, item, table->order.meter, INCLUSIVE)))
			continue;
		if (!count)
			put_headings(listing, table);
		if (count++ < listing->top)
			put_item(listing, table, list, item);
	}
	print_rest(listing->page, count, listing->top);
}

static void listing_init(struct listing *listing, struct page *page, const struct profile *profile,
			 uint64_t top)
{
	*listing = (struct listing){ page, profile, .top = top };
	must_succeed(metered_list_init(&listing->paths, profile, &profile->tree) &&
		     metered_list_init(&listing->functions, profile, &profile->functions));
}

static void listing_release(struct listing *listing)
{
	metered_list_release(&listing->paths);
	metered_list_release(&listing->functions);
}

static uint32_t pieces_of(const struct profile *profile)
{
	return profile->query.cut.by_mark && profile->slice.phases.count ? profile->slice.pieces :
									   1;
}

static void put_total(struct page *page, const struct profile *profile, uint32_t piece,
		      const char *lead, uint32_t meter)
{
	uint64_t blocks = profile_reading(profile, piece, meter);

	page_paragraph(page, STYLE_PLAIN, lead, "%s in %s %s",
		       figure_bytes(profile_reading(profile, piece, meter + 1)).text,
		       figure_count(blocks).text, plural(blocks, "block", "blocks"));
}

/* clang-format off */
#define ALLOCATION_COLUMNS(side) { \
	{ "blocks", METER_ALLOCATIONS, side }, { "bytes", METER_BYTES, side }, \
	{ "at peak", METER_PEAK_BYTES, side }, { "leaked", METER_LEAKED_BYTES, side } }
#define BY(heading, meter, side) { heading, meter, side }

static const struct meter_table allocation_tables[] = {
	{ "Call paths, by bytes allocated", BY("", METER_BYTES, EXCLUSIVE), ALLOCATION_COLUMNS(EXCLUSIVE), true },
	{ "Functions, by the blocks that they allocated themselves", BY("", METER_ALLOCATIONS, EXCLUSIVE), ALLOCATION_COLUMNS(EXCLUSIVE) },
	{ "Functions with their callees, by bytes allocated", BY("", METER_BYTES, INCLUSIVE), ALLOCATION_COLUMNS(INCLUSIVE) },
	{ "Live at the peak", BY("", METER_PEAK_BYTES, EXCLUSIVE),
	  { BY("blocks", METER_PEAK_BLOCKS, EXCLUSIVE), BY("bytes", METER_PEAK_BYTES, EXCLUSIVE) }, true },
	{ "Never freed", BY("", METER_LEAKED_BYTES, EXCLUSIVE),
	  { BY("blocks", METER_LEAKED_BLOCKS, EXCLUSIVE), BY("bytes", METER_LEAKED_BYTES, EXCLUSIVE) }, true },
};
/* clang-format on */

void print_allocations(struct page *page, const struct profile *profile,
		       const struct print_options *options)
{
	struct listing listing;

	listing_init(&listing, page, profile, options->top ? options->top : LISTED_ROWS);
	for (uint32_t piece = 0; piece < pieces_of(profile); piece++) {
		if (profile->slice.phases.count)
			print_piece(page, profile, piece);
		put_total(page, profile, piece, "Allocated         ", METER_ALLOCATIONS);
		put_total(page, profile, piece, "Live at the peak  ", METER_PEAK_BLOCKS);
		put_total(page, profile, piece, "Never freed       ", METER_LEAKED_BLOCKS);
		for (size_t i = 0; i < COUNT_OF(allocation_tables); i++)
			put_table(&listing, &allocation_tables[i], piece);
	}
	listing_release(&listing);
}

void print_counter(struct page *page, const struct profile *profile, uint32_t meter,
		   const struct print_options *options)
{
	const struct meter_table table = { "Functions, by their own events",
					   { "", meter, EXCLUSIVE },
					   { { "own", meter, EXCLUSIVE },
					     { "share", meter, EXCLUSIVE, true },
					     { "total", meter, INCLUSIVE },
					     { "share", meter, INCLUSIVE, true } } };
	struct listing listing;

	listing_init(&listing, page, profile, options->top ? options->top : LISTED_COUNTER_ROWS);
	for (uint32_t piece = 0; piece < pieces_of(profile); piece++) {
		if (profile->slice.phases.count)
			print_piece(page, profile, piece);
		page_paragraph(page, STYLE_STRONG, "", "%s: %s", meter_word(profile->trace, meter),
			       figure_count(profile_reading(profile, piece, meter)).text);
		put_table(&listing, &table, piece);
	}
	listing_release(&listing);
}
