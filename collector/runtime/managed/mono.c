/* Listens to Mono's profiler interface, which compiles calls of the callbacks into chosen methods.
 */
#include "collector/runtime/managed/mono.h"

#include "collector/runtime/core/function_cache.h"
#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/strings.h"
#include "collector/runtime/managed/variables.h"

/* Mono's own numbers. */
enum {
	WANTS_ENTER = 1 << 1,
	WANTS_LEAVE = 1 << 3,
	WANTS_TAIL_CALL = 1 << 5,
	WANTS_UNWIND = 1 << 6
};
enum { GC_STOPS_WORLD = 6, GC_HAS_STARTED_WORLD = 9 };
enum { TABLE_SHIFT = 24, METHOD_TABLE = 6, FIRST_SECTION_ADDRESS = 0x2000 };

/* The cache cannot hold 0 apart from an empty entry. */
enum { NOT_CHOSEN = 1 };
enum { MOST_COMPILATIONS = 7 };

struct mono_image;
struct mono_method;

#define METHOD_CALLBACK (void *, void (*)(void *, struct mono_method *, void *))
#define COMPILER_CALLBACK (void *, void (*)(void *, struct mono_method *))
#define MONO_FUNCTIONS(X)                                                                     \
	X(void *, mono_get_root_domain, (void))                                               \
	X(void *, mono_profiler_create, (void *))                                             \
	X(void, mono_profiler_set_call_instrumentation_filter_callback,                       \
	  (void *, int (*)(void *, struct mono_method *)))                                    \
	X(void, mono_profiler_set_method_enter_callback, METHOD_CALLBACK)                     \
	X(void, mono_profiler_set_method_leave_callback, METHOD_CALLBACK)                     \
	X(void, mono_profiler_set_method_tail_call_callback, METHOD_CALLBACK)                 \
	X(void, mono_profiler_set_method_exception_leave_callback, METHOD_CALLBACK)           \
	X(void, mono_profiler_set_jit_begin_callback, COMPILER_CALLBACK)                      \
	X(void, mono_profiler_set_jit_done_callback, COMPILER_CALLBACK)                       \
	X(void, mono_profiler_set_jit_failed_callback, COMPILER_CALLBACK)                     \
	X(void, mono_profiler_set_gc_event_callback, (void *, void (*)(void *, int)))         \
	X(void, mono_profiler_set_runtime_initialized_callback, (void *, void (*)(void)))     \
	X(void, mono_profiler_set_image_unloading_callback,                                   \
	  (void *, void (*)(void *, struct mono_image *)))                                    \
	X(uint32_t, mono_method_get_token, (struct mono_method *))                            \
	X(void *, mono_method_get_class, (struct mono_method *))                              \
	X(struct mono_image *, mono_class_get_image, (void *))                                \
	X(int, mono_image_is_dynamic, (struct mono_image *))                                  \
	X(const char *, mono_image_get_filename, (struct mono_image *))                       \
	X(char *, mono_image_rva_map, (struct mono_image *, uint32_t))                        \
	X(void *, mono_get_sbyte_class, (void))                                               \
	X(struct mono_method *, mono_class_get_method_from_name, (void *, const char *, int)) \
	X(void *, mono_compile_method, (struct mono_method *))

static struct {
	MONO_FUNCTIONS(AS_POINTER)
} mono;

static uint32_t collection_id, compilation_id;
static struct mono_method *_Atomic rehearsed;

/* A compilation can run a static constructor, which needs another. Deeper ones are not shown. */
static ADAPTER_LOCAL struct {
	uint32_t methods[MOST_COMPILATIONS]; /* the low halves of their addresses */
	uint32_t depth;
} compiling;

static uint32_t unit_of(struct mono_image *image)
{
	struct message_unit unit = { .source = SOURCE_MONO, .flags = UNIT_AT_SECTION };
	uint32_t answer;

	if (vsperf_unit_recall((uintptr_t)image, &answer))
		return answer;
	if (mono.mono_image_is_dynamic(image)) {
		vsperf_unit_ignore((uintptr_t)image);
		return 0;
	}
	unit.address = (uintptr_t)mono.mono_image_rva_map(image, FIRST_SECTION_ADDRESS);
	return vsperf_unit_ask((uintptr_t)image, &unit, mono.mono_image_get_filename(image));
}

/* The wrappers that Mono makes have no token. */
static uint32_t id_of(struct mono_method *method)
{
	uint32_t token = mono.mono_method_get_token(method), unit;

	if (token >> TABLE_SHIFT != METHOD_TABLE)
		return 0;
	unit = unit_of(mono.mono_class_get_image(mono.mono_method_get_class(method)));
	return unit ? vsperf_method_id((struct message_method){ token, SOURCE_MONO, unit }, NULL) :
		      0;
}

static int choose(void *unused, struct mono_method *method)
{
	(void)unused;
	return method == rehearsed || id_of(method) ?
		       WANTS_ENTER | WANTS_LEAVE | WANTS_TAIL_CALL | WANTS_UNWIND :
		       0;
}

static __attribute__((noinline)) uint32_t look_up(struct mono_method *method)
{
	uint32_t id = method == rehearsed ? PRETEND_ID : id_of(method) ?: NOT_CHOSEN;

	if (*cache_entry((uintptr_t)method))
		vsperf_cache_note_miss();
	cache_put((uintptr_t)method, id);
	return id;
}

ALWAYS_INLINE void take_call(enum cell_kind kind, struct mono_method *method, uintptr_t stack)
{
	uint64_t id = cached_id((uintptr_t)method);

	if (unlikely(id >= CACHE_MISS))
		id = look_up(method);
	if (likely(id != NOT_CHOSEN))
		method_probe(kind, (uint32_t)id, stack);
}

static void on_enter(void *unused, struct mono_method *method, void *context)
{
	(void)unused;
	(void)context;
	take_call(CELL_ENTER, method, CALLER_STACK());
}

static void on_leave(void *unused, struct mono_method *method, void *context)
{
	(void)unused;
	(void)context;
	take_call(CELL_EXIT, method, CALLER_STACK());
}

static void on_compiling(void *unused, struct mono_method *method)
{
	(void)unused;
	if (compiling.depth == MOST_COMPILATIONS)
		return;
	compiling.methods[compiling.depth++] = (uint32_t)(uintptr_t)method;
	vsperf_work_probe(CELL_ENTER, compilation_id);
}

/* Mono also announces the end of work that it has not begun, as for a method behind a wrapper. */
static void on_compiled(void *unused, struct mono_method *method)
{
	(void)unused;
	if (!compiling.depth ||
	    compiling.methods[compiling.depth - 1] != (uint32_t)(uintptr_t)method)
		return;
	compiling.depth--;
	vsperf_work_probe(CELL_EXIT, compilation_id);
}

static void on_collection(void *unused, int event)
{
	(void)unused;
	if (event == GC_STOPS_WORLD || event == GC_HAS_STARTED_WORLD)
		vsperf_work_probe(event == GC_STOPS_WORLD ? CELL_ENTER : CELL_EXIT, collection_id);
}

/* Its methods' addresses may be used again. */
static void on_unloading(void *unused, struct mono_image *image)
{
	(void)unused;
	vsperf_unit_forget((uintptr_t)image);
	vsperf_cache_forget();
}

/* Most of a probe's cost is on Mono's side, so a real method is timed: one that returns a constant.
 */
static void calibrate(void)
{
	struct mono_method *method =
		mono.mono_class_get_method_from_name(mono.mono_get_sbyte_class(), "GetTypeCode", 0);
	struct rehearsal rehearsal = { SOURCE_MONO };

	if (!method)
		return;
	rehearsed = method;
	rehearsal.enter = (void (*)(void *, void *))mono.mono_compile_method(method);
	if (rehearsal.enter)
		vsperf_adapter_calibrate(&rehearsal);
	rehearsed = NULL;
	vsperf_cache_forget();
}

static void on_initialized(void)
{
	vsperf_variables_take_back();
	vsperf_adapter_tell(SOURCE_MONO, (struct adapter_news){ ADAPTER_STARTED });
	calibrate();
	collection_id = vsperf_work_id(SOURCE_MONO, WORK_COLLECTION);
	compilation_id = vsperf_work_id(SOURCE_MONO, WORK_COMPILATION);
}

/* Code that was compiled ahead of time has no callbacks in it. */
static bool turn_off_compiled_images(void)
{
	static const char name[] = "MONO_ENV_OPTIONS=", option[] = " -O=-aot";
	static const char *entries[2];
	const char *own = vsperf_variable(name) ?: "";
	char *entry =
		vsperf_memory_new(page_end(sizeof(name) + string_length(own) + sizeof(option)));

	if (entry)
		string_put(string_put(string_put(entry, name), own), option);
	entries[0] = entry;
	return entry && vsperf_variables_lend(entries);
}

struct adapter_news vsperf_mono_prepare(const struct dl_phdr_info *module, bool is_first_scan)
{
	static const char *const names[] = { MONO_FUNCTIONS(AS_NAME) NULL };
	const char *lacking = vsperf_adapter_link(module, names, &mono);
	void *profiler;

	(void)is_first_scan;
	if (lacking)
		return (struct adapter_news){ ADAPTER_LACKS_FUNCTION, lacking };
	if (mono.mono_get_root_domain())
		return (struct adapter_news){ ADAPTER_TOO_LATE };
	if (!turn_off_compiled_images())
		return (struct adapter_news){ ADAPTER_REFUSED };
	profiler = mono.mono_profiler_create(NULL);
	mono.mono_profiler_set_call_instrumentation_filter_callback(profiler, choose);
	mono.mono_profiler_set_method_enter_callback(profiler, on_enter);
	mono.mono_profiler_set_method_leave_callback(profiler, on_leave);
	mono.mono_profiler_set_method_tail_call_callback(profiler, on_leave);
	mono.mono_profiler_set_method_exception_leave_callback(profiler, on_leave);
	mono.mono_profiler_set_jit_begin_callback(profiler, on_compiling);
	mono.mono_profiler_set_jit_done_callback(profiler, on_compiled);
	mono.mono_profiler_set_jit_failed_callback(profiler, on_compiled);
	mono.mono_profiler_set_gc_event_callback(profiler, on_collection);
	mono.mono_profiler_set_runtime_initialized_callback(profiler, on_initialized);
	mono.mono_profiler_set_image_unloading_callback(profiler, on_unloading);
	return (struct adapter_news){ ADAPTER_WAITS };
}
