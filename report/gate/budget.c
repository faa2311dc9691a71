/*
 * Reads a budget file. Whatever is not understood is an error, since a misspelt limit would
 * otherwise always pass.
 */
#include "report/gate/budget.h"

#include "common/program.h"
#include "common/query/cut.h"
#include "common/signals.h"
#include "common/text.h"
#include "common/textfile.h"
#include "common/units.h"
#include "common/xml.h"

#include <errno.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

enum {
	NAME,
	FUNCTION,
	EXCEPT,
	SUM,
	COUNTER,
	PROCESS,
	THREAD,
	START_MARK,
	END_MARK,
	SCOPE,
	START,
	END
};
enum { ALLOW_ENDINGS, ALLOW_LOSS };

static const char *const rule_attributes[] = { "Name",	  "Function",  "Except",    "Sum",
					       "Counter", "Process",   "Thread",    "StartMark",
					       "EndMark", "MarkScope", "StartTime", "EndTime",
					       NULL };
static const char *const root_attributes[] = { "AllowEndings", "AllowLoss", NULL };

/* Its members stay reachable, so that a failure leaks nothing. */
static struct {
	struct budget *budget;
	char *text, *problem, *suggestion;
	long problem_line;
	xmlParserCtxt *parser;
	xmlDoc *document;
} reading;

static _Noreturn PRINTF(2, 3) void reject(const xmlNode *node, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	reading.problem = must_vformat(format, args);
	va_end(args);
	die("%s:%ld: %s", reading.budget->path, xmlGetLineNo(node), reading.problem);
}

static const char *name_of(const xmlNode *node)
{
	return (const char *)node->name;
}

/* Without the spaces around it. */
static const char *value_of(const xmlAttr *attribute)
{
	char *all = must(xmlNodeGetContent((const xmlNode *)attribute));
	const char *value = all + strspn(all, SPACES);
	size_t size = strlen(value);
	uint32_t number;

	while (size && strchr(SPACES, value[size - 1]))
		size--;
	number = pool_add(&reading.budget->strings, value, size);
	xmlFree(all);
	must_succeed(number);
	if (!size)
		reject(attribute->parent, "%s is empty", attribute->name);
	return pool_get(&reading.budget->strings, number);
}

static int choose(const xmlAttr *attribute, const char *const *words, const char *form)
{
	for (int i = 0; words[i]; i++)
		if (!strcasecmp(value_of(attribute), words[i]))
			return i;
	reject(attribute->parent, "%s=\"%s\": write %s", attribute->name, value_of(attribute),
	       form);
}

static bool read_flag(const xmlAttr *attribute)
{
	return choose(attribute, (const char *const[]){ "false", "true", "0", "1", NULL },
		      "true or false") %
	       2;
}

static int index_among(const xmlAttr *attribute, const char *const *names)
{
	const char *name = (const char *)attribute->name, *best = NULL;
	size_t distance = strlen(name) / 2 + 1;

	for (int i = 0; names[i]; i++) {
		if (!strcmp(name, names[i]))
			return i;
		if (text_distance(name, names[i]) < distance)
			distance = text_distance(name, best = names[i]);
	}
	reading.suggestion = names == rule_attributes ? limit_name_near(name, &distance) : NULL;
	best = reading.suggestion ? reading.suggestion : best;
	reject(attribute->parent, "<%s> has no attribute %s%s%s%s", name_of(attribute->parent),
	       name, best ? "; did you mean " : "", best ? best : "", best ? "?" : "");
}

static void read_specs(struct funcspecs *specs, const xmlAttr *attribute)
{
	for (const char *at = value_of(attribute); *(at += strspn(at, ";" SPACES));
	     at += strcspn(at, ";")) {
		const char *fault =
			funcspec_init(must(array_add(specs->all)), at, strcspn(at, ";"));

		if (fault)
			reject(attribute->parent, "%s=\"%s\": %s", attribute->name,
			       value_of(attribute), fault);
	}
	if (!specs->all.count)
		reject(attribute->parent, "%s is empty", attribute->name);
}

static uint64_t read_instant(const xmlAttr *attribute)
{
	const char *value = value_of(attribute);
	uint64_t ns;

	if (!strchr("sS", value[strlen(value) - 1]) || !time_parse(value, strlen(value), &ns))
		reject(attribute->parent, "%s=\"%s\": write a time with ns, us, ms or s",
		       attribute->name, value);
	return ns;
}

static void read_setting(struct rule *rule, const xmlAttr *attribute)
{
	const char **texts[] = { [NAME] = &rule->name,
				 [FUNCTION] = &rule->function,
				 [COUNTER] = &rule->counter,
				 [PROCESS] = &rule->process,
				 [THREAD] = &rule->thread,
				 [START_MARK] = &rule->cut.start_mark,
				 [END_MARK] = &rule->cut.end_mark,
				 [END] = NULL };
	int which = index_among(attribute, rule_attributes);

	rule->has_cut |= which >= START_MARK;
	if (texts[which])
		*texts[which] = value_of(attribute);
	if (which == FUNCTION || which == EXCEPT)
		read_specs(which == FUNCTION ? &rule->functions : &rule->exceptions, attribute);
	else if (which == SUM)
		rule->sums = read_flag(attribute);
	else if (which == SCOPE)
		rule->cut.scope = choose(attribute, scope_words, "global, process or thread");
	else if (which == START)
		rule->cut.start_ns = read_instant(attribute);
	else if (which == END && !(rule->cut.end_ns = read_instant(attribute)))
		reject(attribute->parent, "the window must end after it begins");
}

static void read_limit(struct rule *rule, struct limit limit, const xmlAttr *attribute)
{
	uint32_t name = pool_add(&reading.budget->strings, (const char *)attribute->name,
				 strlen((const char *)attribute->name));
	const char *form;

	must_succeed(name);
	limit.attribute = pool_get(&reading.budget->strings, name);
	limit.text = value_of(attribute);
	form = limit_parse(&limit);
	if (form)
		reject(attribute->parent, "%s=\"%s\": write %s", limit.attribute, limit.text, form);
	array_push(rule->limits, limit);
}

static void check_rule(const struct rule *rule, const xmlNode *node)
{
	bool limits_counter = false;

	if (!rule->limits.count)
		reject(node, "this rule sets no limit, such as MaxCalls or MaxTime");
	if (rule->cut.scope && !cut_has_marks(&rule->cut))
		reject(node, "MarkScope says how marks are paired; add StartMark or EndMark");
	if (rule->cut.end_ns && rule->cut.end_ns <= rule->cut.start_ns)
		reject(node, "the window must end after it begins");
	array_each(limit, rule->limits)
		if (!rule->function && limit->gauge->type > GAUGE_TIME)
			reject(node, "%s needs a Function", limit->attribute);
	array_each(limit, rule->limits) {
		if (gauge_is_of_counter(limit->gauge) && !rule->counter)
			reject(node, "%s needs a Counter, as in Counter=\"page-faults\"",
			       limit->attribute);
		limits_counter |= gauge_is_of_counter(limit->gauge);
	}
	if (rule->counter && !limits_counter)
		reject(node, "Counter needs MaxEvents or MaxEventsGrowth");
	if (!rule->function && rule->exceptions.all.count)
		reject(node, "Except needs a Function");
}

/* Returns whether the node is an element. Comments are all else that may stand among them. */
static bool is_element(const xmlNode *node)
{
	if ((node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE) &&
	    !xmlIsBlankNode(node))
		reject(node, "text has no meaning here; a comment is written <!-- so -->");
	return node->type == XML_ELEMENT_NODE;
}

static void read_rule(const xmlNode *node)
{
	struct rule *rule = must(array_add(reading.budget->rules));

	*rule = (struct rule){ .line = xmlGetLineNo(node) };
	if (strcmp(name_of(node), "Budget") != 0)
		reject(node, "expected <Budget>, not <%s>", name_of(node));
	for (const xmlNode *child = node->children; child; child = child->next)
		if (is_element(child))
			reject(child, "<Budget> has only attributes, and cannot hold <%s>",
			       name_of(child));
	for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next) {
		struct limit limit = { 0 };

		limit.gauge = gauge_named((const char *)attribute->name, &limit.bound);
		if (limit.gauge)
			read_limit(rule, limit, attribute);
		else
			read_setting(rule, attribute);
	}
	check_rule(rule, node);
}

static bool allow(struct allowed_endings *endings, const char *word)
{
	bool is_any = !strcasecmp(word, "any"), known = is_any;
	char *end;
	unsigned long status = strtoul(word, &end, 10);

	for (size_t i = 0; i < COUNT_OF(endings->statuses); i++)
		if (is_any || (!*end && status == i))
			known = endings->statuses[i] = true;
	for (int i = 0; i < NSIG; i++)
		if (is_any || (signal_name(i) && !strcasecmp(word, signal_name(i))))
			known = endings->signals[i] = true;
	if (is_any || !strcasecmp(word, "running"))
		known = endings->running = true;
	if (is_any || !strcasecmp(word, "unknown"))
		known = endings->unknown = true;
	return known;
}

static void read_endings(const xmlAttr *attribute)
{
	for (const char *at = value_of(attribute); *(at += strspn(at, "," SPACES));) {
		int size = (int)strcspn(at, "," SPACES);
		char word[32];

		snprintf(word, sizeof(word), "%.*s", size, at);
		if (!allow(&reading.budget->endings, word))
			reject(attribute->parent,
			       "AllowEndings: %s is not an exit status, a signal such as SIGTERM, "
			       "running, unknown or any",
			       word);
		at += size;
	}
}

static void read_root(const xmlNode *root)
{
	if (strcmp(name_of(root), "Budgets") != 0)
		reject(root, "expected <Budgets>, not <%s>", name_of(root));
	for (const xmlAttr *attribute = root->properties; attribute; attribute = attribute->next) {
		/* An editor may name the schema, in a namespace. */
		if (attribute->ns)
			continue;
		if (index_among(attribute, root_attributes) == ALLOW_ENDINGS)
			read_endings(attribute);
		else
			reading.budget->allows_loss = read_flag(attribute);
	}
	for (const xmlNode *node = root->children; node; node = node->next)
		if (is_element(node))
			read_rule(node);
	if (!reading.budget->rules.count)
		reject(root, "there is no <Budget>, so nothing would be checked");
}

static void note_problem(long line, const char *message)
{
	if (reading.problem)
		return;
	reading.problem = must_format("%.*s", (int)strcspn(message, "\n"), message);
	reading.problem_line = line;
}

/* Later versions of libxml2 pass a pointer to const. */
static void take_error(void *unused, xmlError *error)
{
	(void)unused;
	if (error->level >= XML_ERR_ERROR)
		note_problem(error->line, error->message ? error->message : "out of memory");
}

static void refuse_doctype(void *parser, const xmlChar *name, const xmlChar *public_id,
			   const xmlChar *system_id)
{
	(void)name, (void)public_id, (void)system_id;
	note_problem(xmlSAX2GetLineNumber(parser), "a DOCTYPE is not allowed; remove it");
	xmlStopParser(parser);
}

void budget_read(struct budget *budget, const char *path)
{
	int options = XML_PARSE_NONET | XML_PARSE_BIG_LINES;

	*budget = (struct budget){ path };
	reading.budget = budget;
	reading.text = textfile_read(path);
	if (!reading.text)
		die("cannot read %s: %s", path, textfile_problem());
	xml_prepare();
	/* Editors change a file's encoding, and leave its declaration as it was. */
	if (xmlCheckUTF8((const xmlChar *)reading.text))
		options |= XML_PARSE_IGNORE_ENC;
	reading.parser = must(xmlNewParserCtxt());
	reading.parser->sax->internalSubset = refuse_doctype;
	reading.parser->sax->serror = (xmlStructuredErrorFunc)take_error;
	reading.document = xmlCtxtReadMemory(reading.parser, reading.text,
					     (int)strlen(reading.text), NULL, NULL, options);
	if (!reading.document)
		note_problem(1, "there is no <Budgets> in it");
	if (reading.problem)
		die("%s:%ld: %s", path, reading.problem_line, reading.problem);
	read_root(xmlDocGetRootElement(reading.document));
	xmlFreeDoc(reading.document);
	xmlFreeParserCtxt(reading.parser);
	free(reading.text);
}

void budget_release(struct budget *budget)
{
	array_each(rule, budget->rules) {
		funcspecs_release(&rule->functions);
		funcspecs_release(&rule->exceptions);
		free(rule->limits.items);
	}
	free(budget->rules.items);
	pool_release(&budget->strings);
}

bool rule_has(const struct rule *rule, enum bound bound)
{
	array_each(limit, rule->limits)
		if (limit->bound == bound)
			return true;
	return false;
}
