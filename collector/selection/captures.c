/* Reads /capture. Its types are a letter for each argument, and perhaps "=" and one for the result.
 */
#include "collector/selection/captures.h"

#include "collector/protocol/measures.h"
#include "common/program.h"

#include <stdlib.h>
#include <string.h>

#define LETTERS "dulpsf"

static bool are_types(const char *types)
{
	size_t count = strspn(types, LETTERS);

	return count <= INTEGER_ARGUMENTS + STACK_ARGUMENTS &&
	       (!types[count] || (types[count] == '=' && strspn(types + count + 1, LETTERS) == 1 &&
				  !types[count + 2]));
}

void capture_rules_add(struct capture_rules *rules, const struct given_option *option)
{
	size_t before = rules->all.count;

	for (const char *at = option->value; *(at += strspn(at, "; \t\n"));
	     at += strcspn(at, ";\n")) {
		struct capture_rule rule = { must(strndup(at, strcspn(at, ";\n"))) };
		const char *sign = strrchr(rule.text, '@');
		const char *fault =
			funcspec_init(&rule.spec, rule.text,
				      sign ? (size_t)(sign - rule.text) : strlen(rule.text));

		rule.types = sign ? sign + 1 : NULL;
		array_push(rules->all, rule);
		if (fault)
			option_reject(option, fault);
		if (sign && !are_types(rule.types))
			option_reject(
				option,
				"after @ comes a letter for each argument, as in @sd=p: d is an "
				"int, "
				"u an unsigned, l a long, p a pointer, s a string and f a double");
		funcspec_set_add(&rules->set, &rule.spec, (uint32_t)rules->all.count - 1);
	}
	if (rules->all.count == before)
		option_reject(option, "it names no function");
}

void capture_rules_release(struct capture_rules *rules)
{
	array_each(rule, rules->all) {
		free(rule->text);
		funcspec_release(&rule->spec);
	}
	free(rules->all.items);
	funcspec_set_release(&rules->set);
}

const struct capture_rule *capture_rules_match(struct capture_rules *rules, const char *module_path,
					       const struct names *names)
{
	struct capture_rule *best = NULL;

	array_each(name, names->shown) {
		const struct funcspec_matches *found =
			funcspec_set_match(&rules->set, module_path, *name);

		array_each(match, found->all) {
			struct capture_rule *rule = &rules->all.items[match->id];

			rule->matched = true;
			if (!best || rule->types)
				best = rule;
		}
	}
	return best;
}

static struct value value_of(char letter)
{
	return (struct value){ .kind = letter == 'u' ? VALUE_UNSIGNED :
				       letter == 'p' ? VALUE_POINTER :
				       letter == 's' ? VALUE_STRING :
				       letter == 'f' ? VALUE_FLOAT :
						       VALUE_SIGNED,
			       .place = letter == 'f' ? IN_FLOAT_REGISTER : IN_INTEGER_REGISTER,
			       .bytes = letter == 'd' || letter == 'u' ? sizeof(int) :
									 sizeof(uint64_t) };
}

void signature_by_position(struct signature *signature, const char *types)
{
	uint32_t integers = 0, floats = 0, words = 0;
	const char *at = types;

	*signature = (struct signature){ 0 };
	for (; *at && *at != '='; at++) {
		struct value value = value_of(*at);
		bool is_float = value.kind == VALUE_FLOAT;

		value.name = must_format("arg%zu", signature->parameters.count + 1);
		value.index = is_float ? floats++ : integers++;
		if (value.index >= (is_float ? FLOAT_ARGUMENTS : INTEGER_ARGUMENTS)) {
			value.place = IN_STACK;
			value.index = words++;
		}
		array_push(signature->parameters, value);
	}
	signature->has_result = *at;
	if (signature->has_result)
		signature->result = value_of(at[1]);
}
