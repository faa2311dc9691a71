/*
 * vsptool validate, as text or XML. Faults are written as they are found, since a file can have one
 * for each of its bytes.
 */
#include "libvsp/tool/check.h"

#include "common/text.h"
#include "common/units.h"
#include "common/xml.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SAID = 10 };

struct listing {
	FILE *out;
	xmlTextWriter *xml; /* NULL for text */
	char *path;	    /* fit for a terminal */
	uint64_t faults;
};

enum vsp_status input_open(struct vsp_reader **out, const char *path, struct vsp_error *error)
{
	return strcmp(path, "-") ? vsp_reader_open(out, path, error) :
				   vsp_reader_open_fd(out, STDIN_FILENO, error);
}

static void list_fault(void *context, const struct vsp_error *fault)
{
	struct listing *listing = context;

	listing->faults++;
	if (!listing->xml) {
		fprintf(listing->out, "%s: offset %" PRIu64 ": %s [%s]\n", listing->path,
			fault->offset, fault->message, fault->rule);
		return;
	}
	xml_begin(listing->xml, "Fault");
	xml_number(listing->xml, "Offset", fault->offset);
	xml_plain(listing->xml, "Rule", fault->rule);
	xml_text(listing->xml, "Text", fault->message);
	xml_end(listing->xml);
}

static void list_result(const struct listing *listing, const struct vsp_error *failure)
{
	if (!listing->xml) {
		if (!failure && !listing->faults)
			fprintf(listing->out, "%s: valid\n", listing->path);
		return;
	}
	xml_begin(listing->xml, "Result");
	xml_plain(listing->xml, "Status",
		  failure	  ? "unreadable" :
		  listing->faults ? "invalid" :
				    "valid");
	xml_number(listing->xml, "Faults", listing->faults);
	if (failure && failure->rule)
		xml_plain(listing->xml, "Rule", failure->rule);
	if (failure)
		xml_text(listing->xml, "Text", failure->message);
	xml_end(listing->xml);
	xml_end(listing->xml);
}

static int check_file(struct listing listing, const char *path)
{
	struct vsp_reader *reader;
	struct vsp_error error;
	enum vsp_status status = input_open(&reader, path, &error);

	listing.path = must(text_clean(path, TEXT_TERMINAL));
	if (listing.xml) {
		xml_begin(listing.xml, "File");
		xml_text(listing.xml, "Path", path);
	}
	if (vsp_status_is_damage(status)) {
		list_fault(&listing, &error);
		status = VSP_OK;
	} else if (!status) {
		status = vsp_validate(reader, list_fault, &listing, &error);
	}
	if (status && error.rule)
		say("%s: %s [%s]", path, error.message, error.rule);
	else if (status)
		say("%s: %s", path, error.message);
	list_result(&listing, status ? &error : NULL);
	vsp_reader_close(reader);
	free(listing.path);
	return status ? EXIT_COULD_NOT : listing.faults ? EXIT_CHECK_FAILED : EXIT_DONE;
}

int check_files(struct filter paths, FILE *out, bool as_xml)
{
	struct listing listing = { out, as_xml ? xml_open(out, "Validation") : NULL };
	int worst = EXIT_DONE;

	if (as_xml)
		xml_plain(listing.xml, "SchemaVersion", "1");
	for (size_t i = 0; i < paths.count; i++) {
		int code = check_file(listing, paths.items[i]);

		worst = code > worst ? code : worst;
	}
	if (as_xml)
		xml_close(listing.xml);
	return worst;
}

struct saying {
	const char *path;
	uint64_t faults;
};

static void say_fault(void *context, const struct vsp_error *fault)
{
	struct saying *saying = context;

	if (saying->faults++ < MAX_SAID)
		say("%s: offset %" PRIu64 ": %s", saying->path, fault->offset, fault->message);
}

uint64_t check_aloud(const struct vsp_reader *reader, const char *path)
{
	struct saying saying = { path };
	struct vsp_error error;

	if (vsp_validate(reader, say_fault, &saying, &error))
		die("%s: %s", path, error.message);
	if (saying.faults > MAX_SAID)
		say("%s: and %s more, which vsptool validate lists", path,
		    figure_count(saying.faults - MAX_SAID).text);
	return saying.faults;
}
