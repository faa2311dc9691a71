/* Pairs the marks of each scope into spans, and gives each chosen thread those of its scope. */
#include "libvsp/tool/spans.h"

#include "common/program.h"
#include "common/query/pairing.h"

#include <stdlib.h>
#include <string.h>

struct scoped_mark {
	const struct known_mark *mark;
	size_t scope;
};

struct cutter {
	struct keeping *keeping;
	struct pairing fresh_pairing;
	bool met_start, met_end; /* in any scope */
	size_t first_span;	 /* of the present scope */
};

static size_t scope_of(const struct contents *contents, enum mark_scope scope, size_t thread)
{
	if (scope == SCOPE_GLOBAL)
		return 0;
	return scope == SCOPE_PROCESS ? contents->threads.items[thread].process : thread;
}

static int compare_scoped(const void *left, const void *right)
{
	const struct scoped_mark *a = left, *b = right;

	if (a->scope != b->scope)
		return COMPARE(a->scope, b->scope);
	return a->mark->time_ns != b->mark->time_ns ? COMPARE(a->mark->time_ns, b->mark->time_ns) :
						      COMPARE(a->mark, b->mark);
}

static struct picker picker_in(const struct contents *contents, const char *spec)
{
	bool is_a_text = false;

	for (size_t i = 0; spec && i < contents->marks.count; i++)
		is_a_text |= !strcmp(contents->marks.items[i].text, mark_spec_text(spec));
	return picker_new(spec, is_a_text);
}

static void add_span(struct cutter *cutter, struct span span)
{
	struct keeping *keeping = cutter->keeping;

	if (span.start_ns < span.end_ns &&
	    (keeping->spans.count == cutter->first_span ||
	     !span_extend(&keeping->spans.items[keeping->spans.count - 1], span)))
		array_push(keeping->spans, span);
}

static void pair(struct cutter *cutter, const struct scoped_mark *at, const struct scoped_mark *end)
{
	struct pairing pairing = cutter->fresh_pairing;
	struct span span;

	for (; at < end; at++) {
		struct paired_mark mark = { at->mark->time_ns, at->mark->marker, at->mark->text,
					    NO_INDEX };

		if (pairing_take(&pairing, &mark, &span))
			add_span(cutter, span);
	}
	if (pairing_finish(&pairing, &span))
		add_span(cutter, span);
	cutter->met_start |= pairing.met_start;
	cutter->met_end |= pairing.met_end;
	cutter->keeping->left_open |= pairing.left_open;
}

/* Returns each scope's first span, and that of one more. */
static size_t *pair_all(struct cutter *cutter, const struct contents *contents, size_t scopes)
{
	struct scoped_mark *marks = must_calloc(contents->marks.count, sizeof(*marks)),
			   *end = marks;
	size_t *firsts = must_calloc(scopes + 1, sizeof(*firsts));
	enum mark_scope scope = cutter->fresh_pairing.cut->scope;
	const struct scoped_mark *at = marks;

	array_each(mark, contents->marks)
		if (mark->thread || scope == SCOPE_GLOBAL)
			*end++ = (struct scoped_mark){ mark, scope_of(contents, scope,
								      mark->thread - 1) };
	array_sort_items(marks, (size_t)(end - marks), sizeof(*marks), compare_scoped);
	for (size_t i = 0; i < scopes; i++) {
		const struct scoped_mark *first = at;

		while (at < end && at->scope == i)
			at++;
		cutter->first_span = firsts[i];
		pair(cutter, first, at);
		firsts[i + 1] = cutter->keeping->spans.count;
	}
	free(marks);
	return firsts;
}

static bool process_matches(const struct known_process *process, const char *item)
{
	return filter_item_matches(item, process->pid, process_label(process), NULL);
}

static bool thread_matches(const struct contents *contents, const struct known_thread *thread,
			   const char *item)
{
	return filter_item_matches(item, thread->tid, thread_label(thread),
				   &contents->processes.items[thread->process].pid);
}

static bool is_chosen(const struct contents *contents, const struct known_thread *thread,
		      const struct choices *choices)
{
	bool by_process = !choices->processes.count, by_thread = !choices->threads.count;

	array_each(item, choices->processes)
		by_process |= process_matches(&contents->processes.items[thread->process], *item);
	array_each(item, choices->threads)
		by_thread |= thread_matches(contents, thread, *item);
	return by_process && by_thread;
}

static char *find_missing_member(const struct contents *contents, const struct choices *choices)
{
	array_each(item, choices->processes) {
		bool found = false;

		array_each(process, contents->processes)
			found |= process_matches(process, *item);
		if (!found)
			return must_format(
				"there is no process %s; vsperfreport /groups lists them", *item);
	}
	array_each(item, choices->threads) {
		bool found = false;

		array_each(thread, contents->threads)
			found |= thread_matches(contents, thread, *item);
		if (!found)
			return must_format("there is no thread %s; vsperfreport /groups lists them",
					   *item);
	}
	return NULL;
}

char *keeping_init(struct keeping *keeping, const struct contents *contents,
		   const struct choices *choices)
{
	const struct cut *cut = &choices->cut;
	struct cutter cutter = { keeping,
				 pairing_new(cut, picker_in(contents, cut->start_mark),
					     picker_in(contents, cut->end_mark)),
				 !cut->start_mark, !cut->end_mark };
	const size_t scopes[] = { 1, contents->processes.count, contents->threads.count };
	size_t *firsts;

	*keeping = (struct keeping){ .of_thread = must_calloc(contents->threads.count,
							      sizeof(*keeping->of_thread)) };
	firsts = pair_all(&cutter, contents, scopes[cut->scope]);
	for (size_t i = 0; keeping->spans.count && i < contents->threads.count; i++) {
		size_t scope = scope_of(contents, cut->scope, i);

		if (is_chosen(contents, &contents->threads.items[i], choices))
			keeping->of_thread[i] =
				(struct spans){ keeping->spans.items + firsts[scope],
						keeping->spans.items + firsts[scope + 1] };
	}
	free(firsts);
	if (!cutter.met_start || !cutter.met_end)
		return must_format("there is no mark %s%s; vsperfreport /printmarks lists them",
				   cutter.met_start ? cut->end_mark : cut->start_mark,
				   cut->scope ? " in any one scope" : "");
	return find_missing_member(contents, choices);
}

void keeping_release(struct keeping *keeping)
{
	free(keeping->spans.items);
	free(keeping->of_thread);
}
